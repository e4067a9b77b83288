#include "check.h"
#include "core/algo/random.h"
#include "core/events/ancestors.h"
#include "core/sample/sampler.h"
#include "core/tree/queries.h"

enum { LAYERS = 18, ITEMS = 20000, DRAWN = 1000, WIDTH = 3 * LAYERS };

static int64_t offsets[LAYERS + 1];
static int32_t ids[2 << LAYERS], travel[ITEMS * LAYERS];

typedef enum { SOUND, UNEVEN, TWO_PARENTS, GAP_IN_PATH } flaw;

/* A binary tree with its nodes in no order, shared leaves, some leaves one layer up or, if it is UNEVEN, any number,
 * and some absent items. */
static ts_tree_arrays draw_tree(int64_t layers, flaw kind)
{
    ts_random random = ts_random_at(1, 0, (uint64_t)layers);
    for (int layer = 0; layer < layers; layer++)
        offsets[layer + 1] = offsets[layer] + (2 << layer);
    for (int32_t i = 0; i < offsets[layers]; i++)
        ids[i] = 1 + i;
    for (int64_t row = 0; row < ITEMS; row++) {
        const int64_t leaf = ts_random_below(&random, 1 << layers), depth = row % 97 == 5    ? 0
                                                                            : row % 7 != 3   ? layers
                                                                            : kind == UNEVEN ? row / 7 % layers
                                                                                             : layers - 1;
        for (int layer = 0; layer < layers; layer++)
            travel[row * layers + layer] =
                layer < depth ? (int32_t)(1 + offsets[layer] + (leaf >> (layers - 1 - layer)) * 37 % (2 << layer)) : 0;
    }
    int32_t *last = travel + (ITEMS - 1) * layers;
    *last = kind == TWO_PARENTS ? 3 - *last : kind == GAP_IN_PATH ? 0 : *last;
    return (ts_tree_arrays){layers, ITEMS, offsets, {ids, offsets[layers], 4}, {travel, ITEMS * layers, 4}};
}

static void check_paths(const ts_tree *tree, const int32_t *rows)
{
    static int32_t again[ITEMS * LAYERS];
    static int64_t nodes[DRAWN], paths[DRAWN * LAYERS];
    const int64_t layers = tree->layers;
    ts_tree_travel(tree, (ts_span){0, ITEMS}, again, 4);
    CU_ASSERT(memcmp(again, travel, (size_t)(ITEMS * layers) * sizeof *travel) == 0);
    ts_tree_map_paths(tree, NULL, rows, DRAWN, paths);
    const ts_rows_run run = {.rows = rows, .count = DRAWN - 1};
    ts_ancestors_by_layer(tree, run, run, run.count, again);
    bool same = true;
    for (int64_t i = 0; i < (DRAWN - 1) * layers; i++)
        same &= again[i] == travel[rows[i % (DRAWN - 1)] * layers + i / (DRAWN - 1)];
    for (int layer = 0; layer < layers; layer++) {
        ts_tree_map(tree, layer, rows, DRAWN, nodes);
        for (int64_t i = 0; i < DRAWN; i++)
            same &= nodes[i] == travel[rows[i] * layers + layer] && nodes[i] == paths[i * layers + layer];
    }
    CU_ASSERT(same);
}

static void sample(const ts_tree *tree, ts_isa isa, ts_positives positives, int32_t out[3][DRAWN * WIDTH])
{
    static ts_sampler sampler;
    ts_sampling sampling = {.seed = 1, .positives = true};
    for (int layer = 0; layer < tree->layers; layer++)
        sampling.negatives[layer] = ts_min(layer + 1, 2);
    ts_sampler_init(&sampler, &sampling, tree, NULL, isa);
    ts_buffer scratch = {0};
    ts_error error;
    TS_ASSERT_OK(ts_sample_rows(&sampler, positives, &(ts_samples){out[0], out[1], out[2], 4, 4}, &scratch, &error),
                 error);
    ts_buffer_free(&scratch);
}

TS_TEST(path_table, linked_paths_are_the_same_and_give_the_same_samples_as_whole_paths)
{
    static int32_t rows[DRAWN], expected[3][DRAWN * WIDTH], drawn[3][DRAWN * WIDTH];
    static int64_t positions[DRAWN];
    for (int32_t i = 0; i < DRAWN; i++)
        positions[i] = rows[i] = ITEMS - 1 - 19 * i;
    for (int layers = 4; layers <= LAYERS; layers += layers < 7 ? 1 : 3 + layers % 2) {
        for (flaw kind = SOUND; kind <= GAP_IN_PATH; kind++) {
            ts_tree_arrays arrays = draw_tree(layers, kind);
            ts_buffer flat_block = {0}, block = {0};
            ts_error error;
            TS_ASSERT_OK(ts_tree_pack(&flat_block, &arrays, &error), error);
            arrays.whole_bytes = 1;
            TS_ASSERT_OK(ts_tree_pack(&block, &arrays, &error), error);
            const ts_tree flat = ts_tree_view(&flat_block), tree = ts_tree_view(&block);
            CU_ASSERT_EQUAL(flat.paths.links, 0);
            CU_ASSERT_EQUAL(tree.paths.links, kind <= UNEVEN && layers < LAYERS ? (layers - 1) / TS_GENERATIONS : 0);
            CU_ASSERT_EQUAL(tree.fingerprint, flat.fingerprint);
            check_paths(&tree, rows);
            for (ts_isa isa = TS_PORTABLE; isa <= ts_isa_best(); isa++) {
                sample(&flat, isa, (ts_positives){DRAWN, rows, positions}, expected);
                sample(&tree, isa, (ts_positives){DRAWN, rows, positions}, drawn);
                CU_ASSERT(memcmp(expected, drawn, sizeof drawn) == 0);
            }
            ts_buffer_free(&flat_block);
            ts_buffer_free(&block);
        }
    }
}
