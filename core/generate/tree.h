/* A balanced tree of which any piece can be computed by itself.
 *
 * Layer l (from 0) has branch^(l + 1) nodes, but the last has a leaf for each item. The leaves are spread evenly over
 * the layer above, and the items are shuffled over the leaves. */
#pragma once

#include "core/base/sizes.h"

enum { TS_RANDOM_TREE_LAYERS = 31 };

typedef struct {
    /* The caller's: 1 <= items <= 2^30, and branch >= 2. */
    int64_t items, branch;
    uint64_t seed;
    double skew;    /* the leaf at place p weighs about (p + 1)^-skew */
    bool scattered; /* node ids are spread over 1..2^31-1, instead of counting up from 1 */

    /* Set by ts_random_tree_plan. */
    int layers;
    int64_t layer_offset[TS_RANDOM_TREE_LAYERS + 1];
} ts_random_tree;

void ts_random_tree_plan(ts_random_tree *tree);

/* Spans of the datasets `travel` (in rows), `layer` and `weights`. */
void ts_random_tree_travel(const ts_random_tree *tree, ts_span rows, int32_t *ids);
void ts_random_tree_layer(const ts_random_tree *tree, ts_span nodes, int32_t *ids);
void ts_random_tree_weights(const ts_random_tree *tree, ts_span nodes, double *weights);
