/* The shape of a balanced tree, which depends only on the number of items and the branching. Building a tree is then
 * choosing an order: every node holds a run of consecutive places in it.
 *
 * Nodes are numbered densely in layer order from the root, 0. Every layer but the last is full. The
 * leaf of place p is node `inner + p`. Siblings differ by at most one item, the larger first.
 */
#pragma once

#include "core/base/memory.h"

enum { TS_MAX_BRANCH = 1 << 20, TS_MAX_BALANCED_LAYERS = 29 };
#define TS_MAX_BALANCED_ITEMS ((int64_t)1 << TS_MAX_BALANCED_LAYERS)

/* The most children of a node in each layer from the root's down, each in 2..TS_MAX_BRANCH. The last repeats. */
typedef struct {
    const int64_t *children;
    int64_t count;
} ts_branching;

/* Starts zeroed. */
typedef struct {
    int64_t items;
    int64_t branch[TS_MAX_BALANCED_LAYERS];    /* of each layer's nodes, from the root's */
    int layers;                                /* below the root */
    int64_t inner, nodes;                      /* both with the root */
    int64_t first[TS_MAX_BALANCED_LAYERS + 2]; /* each layer's first node, from the root's, and then `nodes` */
    ts_span *places;                           /* of each inner node */
} ts_tree_shape;

/* `items` is in 1..TS_MAX_BALANCED_ITEMS. */
ts_status ts_tree_shape_init(ts_tree_shape *shape, int64_t items, ts_branching branching, ts_error *error);

void ts_tree_shape_free(ts_tree_shape *shape);

/* The children of a node of `layer`, where the root's is 0. */
ts_span ts_tree_shape_children(const ts_tree_shape *shape, int layer, int64_t node);

/* Each of these fills an array with a row for every node, the root first. */

/* For a shape whose layers all branch alike. */
void ts_tree_shape_codes(const ts_tree_shape *shape, int64_t *codes);

/* Given the leaves' weights, gives each inner node the sum of its items'. */
void ts_tree_shape_add_up(const ts_tree_shape *shape, double *weights);

/* Given the leaves' vectors, gives each inner node the mean of its items'. spread[l] gets the items' mean squared
 * distance to their node in layer l, for l from 0 to shape->layers. */
ts_status ts_tree_shape_average(const ts_tree_shape *shape, float *vectors, int64_t dim, double *spread,
                                ts_error *error);

/* Writes the path of the item at each place p to row rows[p] of `travel`, [items, layers]. */
void ts_tree_shape_paths(const ts_tree_shape *shape, const int64_t *rows, int32_t *travel);
