#include "core/sample/sampler.h"
#include "check.h"
#include "core/algo/fisher_yates.h"
#include "core/algo/random.h"
#include "core/sample/negatives.h"
#include "core/sample/random_stream.h"
#include "core/sample/weighted.h"

#include <Random123/philox.h>
#include <stdlib.h>

enum { ITEMS = 40, MOST_ENTRIES = 70 };

typedef struct {
    int layers;
    int64_t sizes[TS_MAX_LAYERS];
    int64_t first_id, id_step; /* ids are consecutive if the step is 1 */
    bool padded, weighted;
    bool even; /* weights are nearly equal, which makes the line longest and rejects the most words */
} tree_spec;

/* A tree whose paths are unrelated from layer to layer, which the sampler allows. */
static ts_tree make_tree(ts_buffer *block, const tree_spec *wanted, ts_random *random)
{
    ts_error error;
    int64_t offset[TS_MAX_LAYERS + 1] = {0}, travel[ITEMS * TS_MAX_LAYERS];
    for (int layer = 0; layer < wanted->layers; layer++)
        offset[layer + 1] = offset[layer] + wanted->sizes[layer];
    const int64_t nodes = offset[wanted->layers];
    int64_t *ids = ts_allocate(nodes, sizeof *ids, &error);
    double *weights = ts_allocate(wanted->weighted ? nodes + 1 : 1, sizeof *weights, &error);
    for (int64_t i = 0; i < nodes; i++)
        ids[i] = wanted->first_id + i * wanted->id_step;
    for (int64_t i = 0; wanted->weighted && i <= nodes; i++)
        weights[i] = ts_random_below(random, 5) ? ldexp(ts_random_unit(random), (int)ts_random_below(random, 80)) : 0;
    for (int64_t i = 0; wanted->even && i <= nodes; i++)
        weights[i] = 0.9 + ts_random_unit(random) / 11;
    for (int i = 0; i < ITEMS * wanted->layers; i++) {
        const int layer = i % wanted->layers;
        const bool padding = wanted->padded && ts_random_below(random, 6) == 0;
        travel[i] = padding ? 0 : ids[offset[layer] + ts_random_below(random, wanted->sizes[layer])];
    }
    const ts_tree_arrays arrays = {wanted->layers,
                                   ITEMS,
                                   offset,
                                   {ids, nodes, 8},
                                   {travel, (int64_t)ITEMS * wanted->layers, 8},
                                   .weights = wanted->weighted ? weights : NULL};
    TS_ASSERT_OK(ts_tree_pack(block, &arrays, &error), error);
    free(ids);
    free(weights);
    return ts_tree_view(block);
}

/* The manual's definition of the stream, to the letter. */
static uint32_t plain_word(const ts_sampling *sampling, int64_t position, int layer, bool spare, int64_t n)
{
    const uint64_t at = (uint64_t)(sampling->first_position + position) + (spare ? 1ULL << 63 : 0);
    const philox4x32_ctr_t counter = {
        {(uint32_t)at, (uint32_t)(at >> 32), sampling->epoch, (uint32_t)(layer + 1) * 0x1000000 + (uint32_t)(n / 4)}};
    const philox4x32_key_t key = {{(uint32_t)sampling->seed, (uint32_t)(sampling->seed >> 32)}};
    return philox4x32_R(7, counter, key).v[n % 4];
}

typedef struct {
    const ts_sampling *sampling;
    const ts_tree *tree;
    int64_t *pool; /* holds 0, 1, 2, ... between draws */
    int64_t rejected;
} oracle;

static void swap(int64_t *a, int64_t *b)
{
    const int64_t kept = *a;
    *a = *b;
    *b = kept;
}

static void plain_uniform(oracle *plain, int64_t position, int layer, int64_t positive, int64_t *places)
{
    const int64_t count = plain->sampling->negatives[layer], others = ts_tree_layer_size(plain->tree, layer) - 1;
    int64_t spent = 0;
    for (int64_t j = 0; j < count; j++) {
        const int64_t range = others - j, whole = (int64_t)1 << 32;
        int64_t word = plain_word(plain->sampling, position, layer, false, j);
        while (word * range % whole < whole % range)
            word = plain_word(plain->sampling, position, layer, true, spent++);
        places[j] = j + word * range / whole;
        swap(&plain->pool[j], &plain->pool[places[j]]);
    }
    for (int64_t j = count - 1; j >= 0; j--) {
        const int64_t drawn = plain->pool[j];
        swap(&plain->pool[j], &plain->pool[places[j]]);
        places[j] = drawn + (drawn >= positive);
    }
    plain->rejected += spent;
}

static void plain_weighted(oracle *plain, int64_t position, int layer, int64_t positive, int64_t *places)
{
    const int64_t size = ts_tree_layer_size(plain->tree, layer);
    const double *weights = plain->tree->weights + 1 + plain->tree->layer_offset[layer];
    double heaviest = 0x1p-1000;
    for (int64_t i = 0; i < size; i++)
        heaviest = fmax(heaviest, weights[i]);
    int64_t *lengths = plain->pool, total = 0, n = 0;
    for (int64_t i = 0; i < size; i++) {
        const double scaled = floor(ldexp(weights[i], 60 - ilogb((double)size) - ilogb(heaviest)));
        total += lengths[i] = i == positive || weights[i] == 0 ? 0 : (int64_t)fmax(scaled, 1);
    }
    for (int64_t j = 0; j < plain->sampling->negatives[layer] && total > 0; j++) {
        __uint128_t product;
        do {
            product = (plain_word(plain->sampling, position, layer, false, n) +
                       ((__uint128_t)plain_word(plain->sampling, position, layer, false, n + 1) << 32)) *
                      (uint64_t)total;
            n += 2;
        } while ((uint64_t)product < ((__uint128_t)1 << 64) % (uint64_t)total);
        places[j] = 0;
        for (int64_t point = (int64_t)(product >> 64); point >= lengths[places[j]];)
            point -= lengths[places[j]++];
        total -= lengths[places[j]];
        lengths[places[j]] = 0;
    }
    plain->rejected += n / 2 - plain->sampling->negatives[layer];
}

static void plain_row(oracle *plain, int32_t row, int64_t position, int64_t *out, int64_t *labels)
{
    const ts_tree *tree = plain->tree;
    for (int layer = plain->sampling->first_layer; layer < tree->layers; layer++) {
        const int64_t positive = ts_tree_place(tree, row, layer);
        if (plain->sampling->positives) {
            *out++ = ts_tree_id(tree, layer, positive);
            *labels++ = positive != TS_PADDING;
        }
        if (positive != TS_PADDING)
            (tree->weights ? plain_weighted : plain_uniform)(plain, position, layer, positive, out);
        for (int64_t j = 0; j < plain->sampling->negatives[layer]; j++, out++) {
            *out = positive == TS_PADDING ? 0 : ts_tree_id(tree, layer, *out);
            *labels++ = 0;
        }
    }
}

static int64_t value_at(const void *values, int width, int64_t i)
{
    return width == 1 ? ((const uint8_t *)values)[i] : ts_integers_at((ts_integers){values, .width = width}, i);
}

/* The outputs have no slack, so that the sanitizer sees a write past their end. */
static void check_isa(const ts_sampler *sampler, ts_positives positives, const int64_t *out, const int64_t *labels,
                      ts_random *random)
{
    const int64_t slots = positives.count * sampler->width;
    const int id_width = ts_random_below(random, 3) ? sampler->tree.ids.width : 8;
    const int flag_width = (int[]){1, 4, 8}[ts_random_below(random, 3)];
    const ts_samples samples = {malloc((size_t)(slots * id_width)), malloc((size_t)(slots * flag_width)),
                                malloc((size_t)(slots * flag_width)), id_width, flag_width};
    ts_buffer scratch = {0};
    ts_error error;
    TS_ASSERT_OK(ts_sample_rows(sampler, positives, &samples, &scratch, &error), error);
    int64_t wrong = 0;
    for (int64_t i = 0; i < slots; i++)
        wrong += value_at(samples.out, id_width, i) != out[i] || value_at(samples.labels, flag_width, i) != labels[i] ||
                 value_at(samples.mask, flag_width, i) != (out[i] != 0);
    CU_ASSERT_EQUAL(wrong, 0);
    ts_buffer_free(&scratch);
    free(samples.out);
    free(samples.labels);
    free(samples.mask);
}

/* Compares every instruction set with the oracle, and returns how many words were rejected. */
static int64_t check_sampling(const ts_tree *tree, const ts_sampling *sampling, int64_t entries, ts_random *random)
{
    ts_error error;
    const int64_t width = ts_sampling_width(sampling, tree->layers);
    int64_t *out = ts_allocate(2 * entries * width, sizeof *out, &error), *labels = out + entries * width;
    oracle plain = {sampling, tree, ts_allocate(tree->nodes, sizeof(int64_t), &error)};
    for (int64_t i = 0; i < tree->nodes; i++)
        plain.pool[i] = i;
    int32_t *rows = ts_allocate(entries, sizeof *rows, &error);
    int64_t *positions = ts_allocate(entries, sizeof *positions, &error);
    for (int64_t i = 0; i < entries; i++) {
        rows[i] = (int32_t)ts_random_below(random, ITEMS);
        positions[i] = ts_random_below(random, (int64_t)1 << 40);
        plain_row(&plain, rows[i], positions[i], out + i * width, labels + i * width);
    }
    ts_buffer cumulative = {0};
    if (tree->weights)
        TS_ASSERT_OK(ts_weighted_pack(&cumulative, tree, &error), error);
    for (ts_isa isa = TS_PORTABLE; isa <= ts_isa_best(); isa++) {
        ts_sampler sampler;
        ts_sampler_init(&sampler, sampling, tree, tree->weights ? &cumulative : NULL, isa);
        check_isa(&sampler, (ts_positives){entries, rows, positions}, out, labels, random);
    }
    ts_buffer_free(&cumulative);
    free(plain.pool);
    free(positions);
    free(rows);
    free(out);
    return plain.rejected;
}

static int64_t of_any_magnitude(ts_random *random, int64_t bits)
{
    return ts_random_below(random, (int64_t)2 << ts_random_below(random, bits));
}

static void check_random_case(uint64_t seed, bool weighted)
{
    ts_random random = ts_random_at(seed, weighted, 0);
    tree_spec wanted = {.layers = 1 + (int)of_any_magnitude(&random, 5),
                        .first_id = seed % 7 ? 1 + (int64_t)seed : (int64_t)1 << 40,
                        .id_step = seed % 3 ? 1 : 5,
                        .padded = seed % 2,
                        .weighted = weighted};
    ts_negatives negatives = {.count = wanted.layers, .fit = true, .weighted = weighted};
    for (int layer = 0; layer < wanted.layers; layer++) {
        wanted.sizes[layer] = 1 + of_any_magnitude(&random, weighted ? 8 : 15);
        negatives.asked[layer] = of_any_magnitude(&random, 10);
    }
    ts_buffer block = {0};
    const ts_tree tree = make_tree(&block, &wanted, &random);
    ts_sampling sampling = {.positives = seed % 5, .first_layer = seed % 4 ? 0 : wanted.layers / 2};
    sampling.seed = ts_random_bits(&random);
    sampling.epoch = (uint32_t)ts_random_bits(&random);
    sampling.first_position = of_any_magnitude(&random, 61);
    ts_error error;
    if (ts_negatives_fit(&sampling, &negatives, &tree, &error))
        CU_ASSERT_PTR_NOT_NULL(strstr(error.message, "a row would be empty"))
    else
        check_sampling(&tree, &sampling, 1 + ts_random_below(&random, MOST_ENTRIES), &random);
    ts_buffer_free(&block);
}

TS_TEST(sampler, uniform_draws_match_a_plain_shuffle)
{
    for (uint64_t seed = 0; seed < 200; seed++)
        check_random_case(seed, false);
}

TS_TEST(sampler, weighted_draws_match_a_plain_scan)
{
    for (uint64_t seed = 0; seed < 100; seed++)
        check_random_case(seed, true);
}

TS_TEST(sampler, weighted_draws_match_in_large_layers_and_where_words_are_often_rejected)
{
    ts_random random = ts_random_at(5, 0, 0);
    for (int even = 0; even < 2; even++) {
        ts_buffer block = {0};
        const tree_spec wanted = {4, {63, 2 * TS_CACHED_NODES - 1, 511, 1000}, 1, 1, true, true, even};
        const ts_tree tree = make_tree(&block, &wanted, &random);
        const ts_sampling sampling = {7, .positives = even, .negatives = {31, 9, 255, 0}};
        const int64_t rejected = check_sampling(&tree, &sampling, MOST_ENTRIES, &random);
        CU_ASSERT(!even || rejected > 1000);
        ts_buffer_free(&block);
    }
}

/* Weights and scattered ids both make for long chunks, which the other tests' few entries never fill. */
TS_TEST(sampler, long_batches_match_across_chunks)
{
    ts_random random = ts_random_at(6, 0, 0);
    for (int weighted = 0; weighted < 2; weighted++) {
        ts_buffer block = {0};
        const tree_spec wanted = {4, {3, 70, weighted ? 200 : 20000, 90}, 1, 3, true, weighted, weighted};
        const ts_tree tree = make_tree(&block, &wanted, &random);
        check_sampling(&tree, &(ts_sampling){8, .positives = true, .negatives = {1, 60, 5, 60}}, 2200, &random);
        ts_buffer_free(&block);
    }
}

TS_TEST(sampler, rejected_words_are_replaced_alike_in_lanes_and_in_tables)
{
    ts_random random = ts_random_at(1, 0, 0);
    ts_buffer block = {0};
    const ts_tree tree = make_tree(&block, &(tree_spec){1, {6000011}, 1, 1}, &random);
    for (int64_t count = 23; count < 1000; count *= 6) {
        int64_t rejected = 0;
        for (uint64_t seed = 0; seed <= (uint64_t)(500 / count); seed++)
            rejected += check_sampling(&tree, &(ts_sampling){seed, .negatives = {count}}, MOST_ENTRIES, &random);
        CU_ASSERT(rejected > 10);
    }
    ts_buffer_free(&block);
}

/* These layers are just large enough to be checked afterwards, so about one row in nine picks a position twice. */
TS_TEST(sampler, rows_that_pick_a_position_twice_are_drawn_again)
{
    ts_random random = ts_random_at(3, 0, 0);
    for (uint64_t seed = 0; seed < 4; seed++) {
        ts_buffer block = {0};
        const tree_spec wanted = {3, {4 * 40 * 40 + 1, 4 * 255 * 255 + 1, 4 * 77 * 77 + 1}, 1, 1, .padded = seed % 2};
        const ts_tree tree = make_tree(&block, &wanted, &random);
        const ts_sampling sampling = {seed, .positives = seed / 2, .negatives = {40, 255, 77}};
        for (ts_isa isa = TS_PORTABLE; isa <= ts_isa_best(); isa++) {
            ts_sampler sampler;
            ts_sampler_init(&sampler, &sampling, &tree, NULL, isa);
            for (int layer = 0; layer < 3; layer++)
                CU_ASSERT_EQUAL(sampler.layer[layer].method, TS_CHECK_AFTER);
        }
        check_sampling(&tree, &sampling, MOST_ENTRIES, &random);
        ts_buffer_free(&block);
    }
}

TS_TEST(sampler, ids_may_end_at_the_largest_int32)
{
    ts_random random = ts_random_at(4, 0, 0);
    ts_buffer block = {0};
    const ts_tree tree = make_tree(&block, &(tree_spec){2, {300, 3}, INT32_MAX - 302, 1, .padded = true}, &random);
    CU_ASSERT_EQUAL(tree.ids.width, 4);
    check_sampling(&tree, &(ts_sampling){.positives = true, .negatives = {299, 2}}, MOST_ENTRIES, &random);
    ts_buffer_free(&block);
}

TS_TEST(sampler, the_deepest_tree_and_every_count_up_to_a_whole_layer)
{
    ts_random random = ts_random_at(2, 0, 0);
    tree_spec wanted = {TS_MAX_LAYERS, .first_id = 1, .id_step = 1};
    ts_sampling sampling = {.positives = true};
    for (int layer = 0; layer < TS_MAX_LAYERS; layer++) {
        sampling.negatives[layer] = layer + 20;
        wanted.sizes[layer] = layer + 21;
    }
    ts_buffer block = {0};
    const ts_tree tree = make_tree(&block, &wanted, &random);
    check_sampling(&tree, &sampling, 17, &random);
    ts_buffer_free(&block);
}

/* Philox4x32-7's published answer for a key and a counter of zeros. */
TS_TEST(sampler, words_are_philox_in_order_from_any_start)
{
    const uint32_t known[] = {0x5f6fb709, 0x0d893f64, 0x4f121f81, 0x4f730a48};
    ts_word_stream words = {0};
    for (uint32_t n = 0; n < 11; n++) {
        ts_word_stream skipped = {0};
        ts_skip_words(&skipped, n);
        const uint32_t word = ts_next_word(&words);
        CU_ASSERT_EQUAL(ts_next_word(&skipped), word);
        CU_ASSERT(n >= 4 || word == known[n]);
    }
}

/* 2^32 words do not divide evenly among 3 values: the one left over, 0, must be replaced. */
TS_TEST(sampler, only_the_surplus_word_is_rejected)
{
    ts_word_stream spare = {0};
    CU_ASSERT_EQUAL(ts_word_below(1, 3, &spare), 0);
    CU_ASSERT_EQUAL(ts_word_below(0x55555556, 3, &spare), 1);
    CU_ASSERT_EQUAL(ts_word_below(0xaaaaaaab, 3, &spare), 2);
    CU_ASSERT_EQUAL(ts_word_below(0, 4, &spare), 0);
    CU_ASSERT_EQUAL(spare.used, 0);
    CU_ASSERT_EQUAL(ts_word_below(0, 3, &spare), 1);
    CU_ASSERT_EQUAL(spare.used, 1);
}

TS_TEST(sampler, a_shuffle_survives_picks_that_all_collide)
{
    enum { STEPS = 40, SIZE = 100000 };
    uint32_t picks[STEPS], *space = malloc((size_t)ts_fisher_yates_space(SIZE, STEPS) * sizeof *space);
    for (uint32_t j = 0; j < STEPS; j++)
        picks[j] = j % 2 ? 65535 : 32767;
    ts_fisher_yates(picks, STEPS, SIZE, space);
    CU_ASSERT(picks[0] == 32767 && picks[1] == 65535);
    for (uint32_t j = 2; j < STEPS; j++)
        CU_ASSERT_EQUAL(picks[j], j - 2);
    free(space);
}

TS_TEST(sampler, values_that_share_a_slot_are_not_duplicates)
{
    static ts_seen_table table;
    const uint32_t apart = sizeof table.seen, values[] = {5, 5 + apart, 9, 5 + 2 * apart, 5};
    for (int call = 0; call < 600; call++) { /* past the last generation */
        CU_ASSERT_FALSE(ts_has_duplicate(values, 4, &table));
        CU_ASSERT_TRUE(ts_has_duplicate(values, 5, &table));
    }
}

static ts_status pack_and_draw(void *context, ts_error *error)
{
    (void)context;
    const ts_tree_arrays arrays = {1,
                                   1,
                                   (const int64_t[]){0, 3},
                                   {(const int32_t[]){7, 2, 90}, 3, 4},
                                   {(const int32_t[]){2}, 1, 4},
                                   .weights = (const double[]){1, 0, 0, 1}};
    ts_buffer block = {0}, cumulative = {0}, scratch = {0};
    ts_status status = ts_tree_pack(&block, &arrays, error);
    if (!status) {
        const ts_tree tree = ts_tree_view(&block);
        ts_sampler sampler;
        ts_sampler_init(&sampler, &(ts_sampling){.positives = true, .negatives = {1}}, &tree, &cumulative, TS_PORTABLE);
        int32_t out[2];
        const ts_positives one = {1, (const int32_t[]){0}, (const int64_t[]){0}};
        if (ts_weighted_pack(&cumulative, &tree, error) ||
            ts_sample_rows(&sampler, one, &(ts_samples){out, .id_width = 4}, &scratch, error))
            status = TS_FAILED;
        else
            CU_ASSERT(out[0] == 2 && out[1] == 90);
    }
    ts_buffer_free(&block);
    ts_buffer_free(&cumulative);
    ts_buffer_free(&scratch);
    return status;
}

TS_TEST(sampler, every_allocation_may_fail)
{
    ts_test_each_allocation(pack_and_draw, NULL);
}
