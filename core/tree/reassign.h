/* The tree learning of JTM (Zhu et al., "Joint optimization of tree-based index and deep model for recommender
 * systems", NeurIPS 2019). Nodes keep their ids, parents and embeddings, and the items change leaves.
 *
 * The objective is the sum, over the items, of an item's scores for the nodes on its path. From the root down, `gap`
 * layers at a time, each item picks the node whose path scores highest, on a tie the one that it was under and then the
 * first. Then, most overfull first, a node with more items than leaves keeps those that were under it and then those
 * that score highest, and closes; the rest pick again among the open nodes. That is greedy and can lose, so a cycle of
 * items that take each other's leaves moves only if it gains. Those that would have gained in the other cycles then
 * try again among their own leaves, in up to eight passes in all. */
#pragma once

#include "core/tree/item_table.h"
#include "core/tree/topology.h"

/* Writes a finite score, higher for better, for each of `count` > 0 pairs of an item's id and a node's id. A pair must
 * always get the same score. It is called on the caller's thread, with blocks of up to about 130,000 pairs,
 * and a failure ends the work with its status. */
typedef ts_status ts_item_scorer(void *context, const int64_t *items, const int64_t *nodes, int64_t count,
                                 float *scores, ts_error *error);

typedef struct {
    /* Either a checked table, which is only read, of the sum of each item's queries: a score is then the inner product
     * with the node's embedding, and 0 for an item that the table lacks. Or a function. */
    const ts_item_table *queries;
    ts_item_scorer *score;
    void *context;

    int64_t gap; /* 0 for as many layers as give an item at most 8 nodes to pick from, and at least one */
} ts_reassign_options;

typedef struct {
    double before, after; /* the objective */
    int64_t moved;        /* items */
} ts_reassignment;

/* Packs the new tree into `block`. Items keep their rows, and take their weights with them. */
ts_status ts_tree_reassign(ts_buffer *block, ts_reassignment *result, const ts_tree *tree, const ts_topology *topology,
                           const ts_reassign_options *options, ts_error *error);
