/* One step of JTM: sharing out each node's items among its descendants some layers down. Private to reassign.c. */
#pragma once

#include "core/tree/topology.h"

enum { TS_PAIRS_IN_BLOCK = 1 << 17 };

/* Scores pairs of an item's row and a node's number, and may overwrite them. */
typedef ts_status ts_pair_scorer(void *context, int64_t *rows, int64_t *nodes, int64_t count, float *scores,
                                 ts_error *error);

/* Items have *positions*, which like the leaves are in depth-first order, so a node's items are at the positions of its
 * leaves. Starts zeroed, but for its first part. */
typedef struct {
    const ts_tree *tree;
    const ts_topology *topology; /* a leaf that it does not count takes no part */
    const int32_t *old_leaves;   /* by row */
    ts_pair_scorer *score;
    void *context;
    int32_t *rows; /* by position; rising within a node that is yet to be shared out */

    ts_buffer groups, descendants, requests;
    ts_buffer shortlists, claims, keys, asking; /* by position */
    ts_buffer homes;                            /* by position: the target that the item was under, or -1 */
    ts_buffer pair_rows, pair_nodes, scores;
} ts_matching;

/* Shares out the items of the nodes in `layer`, where the root's is 0. */
ts_status ts_matching_step(ts_matching *self, int layer, int64_t gap, ts_error *error);

/* Sizes the buffers for so many pairs. */
ts_status ts_matching_reserve(ts_matching *self, int64_t pairs, ts_error *error);

void ts_matching_free(ts_matching *self);
