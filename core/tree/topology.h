/* A tree's parents and children, worked out from its items' paths: one flat block, and a borrowed view of it.
 *
 * A node's *number* is 0 for the root and otherwise 1 + its index, which is also its row of the weights, codes and
 * embeddings. A node on no item's path has no parent and no children. */
#pragma once

#include "core/tree/shape.h"
#include "core/tree/tree.h"

typedef struct {
    int64_t widest;          /* the most children that a node has */
    const int32_t *parent;   /* by number; -1 if there is none */
    const int32_t *row;      /* by number: of the item whose leaf the node is, or -1 */
    const int32_t *first;    /* by number, and one more: where its children start */
    const int32_t *children; /* numbers, rising among siblings */

    /* By number. With the leaves counted in depth-first order, a node has `leaves` of them from `first_leaf` on. */
    const int32_t *leaves, *first_leaf;
} ts_topology;

/* Refuses paths that do not form a tree with one item in each leaf. A path of padding alone is an absent item. */
ts_status ts_topology_pack(ts_buffer *block, const ts_tree *tree, ts_error *error);

ts_topology ts_topology_view(const ts_buffer *block, const ts_tree *tree);

/* Fills in the rest of two such arrays, given the root's `first_leaf` and each leaf's `leaves`: 1, or 0 to omit it. */
void ts_topology_count_leaves(const ts_topology *topology, const ts_tree *tree, int32_t *leaves, int32_t *first_leaf);

static inline int64_t ts_topology_count(const ts_topology *topology, int64_t node)
{
    return topology->first[node + 1] - topology->first[node];
}

static inline int64_t ts_node_id(const ts_tree *tree, int64_t node)
{
    return node == 0 ? tree->root_id : ts_integers_at(tree->ids, node - 1);
}

/* The number of children that a table of them holds. */
static inline int64_t ts_topology_width(const ts_topology *topology, const ts_tree *tree)
{
    return ts_max(topology->widest, ts_clamp(tree->branch, 1, TS_MAX_BRANCH));
}

/* Gives each node its code in a heap of `branch` >= topology->widest, or -1 if it is on no path. The tree's own codes
 * are kept if they fit that heap. Fails if the codes overflow. */
ts_status ts_topology_codes(const ts_topology *topology, const ts_tree *tree, int64_t branch, int64_t *codes,
                            ts_error *error);
