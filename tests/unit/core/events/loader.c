#include "core/events/loader.h"

#include "check.h"
#include "core/algo/permutation.h"
#include "core/generate/tree.h"
#include "core/sample/negatives.h"
#include "core/tree/queries.h"

enum { USERS = 60, LONGEST = 40, MOST = USERS * LONGEST, ITEMS = 150, LAYERS = 8, HISTORY = 11, WIDTH = 3 * LAYERS };

static int64_t offsets[USERS + 1], user_ids[USERS];
static int32_t items[MOST];

static ts_sampler make_sampler(ts_buffer *block, int64_t branch, bool scattered, ts_isa isa)
{
    ts_random_tree plan = {ITEMS, branch, .scattered = scattered};
    ts_random_tree_plan(&plan);
    int32_t travel[ITEMS * LAYERS], layer[4 * ITEMS];
    const int64_t nodes = plan.layer_offset[plan.layers];
    ts_random_tree_travel(&plan, (ts_span){0, ITEMS}, travel);
    ts_random_tree_layer(&plan, (ts_span){0, nodes}, layer);
    for (int row = 0; row < ITEMS; row += 7)
        travel[(row + 1) * plan.layers - 1] = 0;
    const ts_tree_arrays arrays = {
        plan.layers, ITEMS, plan.layer_offset, {layer, nodes, 4}, {travel, (int64_t)ITEMS * plan.layers, 4}};
    ts_error error;
    TS_ASSERT_OK(ts_tree_pack(block, &arrays, &error), error);
    const ts_tree tree = ts_tree_view(block);
    ts_sampling sampling = {.seed = 5, .epoch = 3, .positives = true};
    TS_ASSERT_OK(ts_negatives_fit(&sampling, &(ts_negatives){{2}, 1}, &tree, &error), error);
    ts_sampler sampler;
    ts_sampler_init(&sampler, &sampling, &tree, NULL, isa);
    return sampler;
}

static int64_t node_of(const ts_tree *tree, int layer, int64_t user, int64_t event)
{
    int64_t node = 0;
    if (event >= offsets[user])
        ts_tree_map(tree, layer, &items[event], 1, &node);
    return node;
}

/* Finds the example by counting, and makes each of its parts by itself. */
static bool is_right(const ts_loader_spec *spec, const ts_sampler *sampler, const ts_loaded *batch, int64_t i)
{
    int64_t user = 0, event = 0;
    for (int64_t left = batch->example[i];; event++) {
        while (event == offsets[user + 1])
            user++;
        if (event - offsets[user] >= spec->rule.min_history && left-- == 0)
            break;
    }
    const ts_tree *tree = &sampler->tree;
    const int64_t length = spec->rule.history;
    bool right = batch->user[i] == user_ids[user] && batch->target[i] == items[event];
    for (int64_t k = 0; k < length; k++) {
        right &= ((int32_t *)batch->history)[i * length + k] == node_of(tree, TS_LEAF, user, event - length + k);
        for (int layer = 0; spec->ancestors && layer < tree->layers; layer++)
            right &= ((int32_t *)batch->ancestors)[(i * tree->layers + layer) * length + k] ==
                     node_of(tree, layer, user, event - length + k);
    }
    int32_t nodes[WIDTH];
    ts_buffer scratch = {0};
    ts_error error;
    right &= !ts_sample_rows(sampler, (ts_positives){1, &items[event], &batch->example[i]},
                             &(ts_samples){nodes, .id_width = 4}, &scratch, &error);
    ts_buffer_free(&scratch);
    return right &&
           !memcmp(nodes, (int32_t *)batch->nodes + i * sampler->width, (size_t)sampler->width * sizeof *nodes);
}

static void check_epoch(ts_loader_spec spec, const ts_sampler *sampler)
{
    static int64_t example[MOST], user[MOST], target[MOST];
    static int32_t history[MOST * HISTORY], nodes[MOST * WIDTH], ancestors[MOST * HISTORY * LAYERS];
    const ts_loaded batch = {example, user, target, history, nodes, ancestors};
    int times[MOST] = {0};
    int64_t wrong = 0, examples = 0;
    for (spec.rank = 0; spec.rank < spec.ranks; spec.rank++) {
        ts_loader loader = {0};
        ts_error error;
        TS_ASSERT_OK(ts_loader_init(&loader, &spec, sampler, &error), error);
        for (int64_t step = 0; step < loader.steps; step++) {
            const ts_span share = ts_loader_share(&loader, step);
            wrong += share.count < 1 || share.count > ts_max(spec.batch_size, 2);
            wrong += ts_loader_fill(&loader, sampler->spec.epoch, share, &batch, &error) != TS_OK;
            for (int64_t i = 0; i < share.count; i++) {
                wrong += !is_right(&spec, sampler, &batch, i) || (!spec.shuffle && example[i] != share.first + i);
                times[example[i]]++;
            }
        }
        ts_loader_free(&loader);
    }
    for (int64_t row = 0; row < USERS; row++)
        examples += ts_max(offsets[row + 1] - offsets[row] - spec.rule.min_history, 0);
    for (int64_t k = 0; k < MOST; k++)
        wrong += times[k] != (k < examples);
    CU_ASSERT_EQUAL(wrong, 0);
}

TS_TEST(loader, an_epoch_is_every_example_once_as_the_plain_way_makes_it)
{
    static const int64_t sizes[] = {1, 2, 37, 300, MOST};
    for (uint64_t seed = 0; seed < 30; seed++) {
        ts_random random = ts_random_at(seed, 0, 0);
        for (int user = 0; user < USERS; user++) {
            offsets[user + 1] = offsets[user] + ts_random_below(&random, user % 3 ? LONGEST : 3);
            user_ids[user] = 1000 - user;
        }
        for (int event = 0; event < MOST; event++)
            items[event] = (int32_t)ts_random_below(&random, ITEMS);
        ts_buffer block = {0};
        const ts_sampler sampler =
            make_sampler(&block, 2 + ts_random_below(&random, 6), seed % 7 == 0, (ts_isa)(seed % (ts_isa_best() + 1)));
        const ts_window_rule rule = {1 + ts_random_below(&random, HISTORY), ts_random_below(&random, 4)};
        check_epoch((ts_loader_spec){{offsets, USERS},
                                     user_ids,
                                     {items, offsets[USERS], 4},
                                     rule,
                                     sizes[seed % 5],
                                     .ranks = 1 + ts_random_below(&random, 7),
                                     .shuffle = seed % 4 != 0,
                                     .ancestors = seed % 2},
                    &sampler);
        ts_buffer_free(&block);
    }
}

TS_TEST(loader, a_shuffle_puts_every_example_everywhere_equally_often)
{
    enum { COUNT = 10, ORDERS = 5000, EXPECTED = ORDERS / COUNT };
    int times[COUNT][COUNT] = {0};
    for (uint64_t epoch = 0; epoch < ORDERS; epoch++) {
        ts_random random = ts_random_at(0, 0, epoch);
        const ts_permutation order = ts_permutation_of(COUNT, &random);
        for (int place = 0; place < COUNT; place++)
            times[place][ts_permute(&order, place)]++;
    }
    double chi_squared = 0;
    for (int place = 0; place < COUNT; place++)
        for (int example = 0; example < COUNT; example++)
            chi_squared += pow(times[place][example] - EXPECTED, 2) / EXPECTED;
    CU_ASSERT(chi_squared < 150); /* its mean is 90, and its standard deviation 14 */
}
