/* The public tree: a packed one, and the indexes of it that some calls need. */
#pragma once

#include "core/api/call.h"
#include "core/tree/queries.h"

typedef enum { TS_API_TOPOLOGY, TS_API_NODE_MAP, TS_API_DIGITS, TS_API_INDEXES } ts_api_index;

struct treeslice_tree {
    ts_buffer block;
    ts_tree view;
    int64_t not_finite; /* the first such element of the embeddings after the root's, which is never scored; or -1 */
    bool has_spread;
    double spread[TS_MAX_LAYERS + 1];
    /* Each is made at its first use. Threads may race to make one, and the loser frees its own: a lock could be left
     * held in a forked child. */
    ts_buffer *_Atomic indexes[TS_API_INDEXES];
};

/* Makes a tree of a packed block, which it takes. `spread` may be NULL. */
ts_status ts_api_tree_adopt(treeslice_tree **tree, ts_buffer *block, const double *spread, ts_error *error);

ts_status ts_api_topology(const treeslice_tree *tree, ts_topology *topology, ts_error *error);

/* Fills `rows` with the int32 row of each of a span of the items. */
ts_status ts_api_tree_rows(const ts_tree *tree, const int64_t *items, ts_span span, ts_buffer *rows, ts_error *error);

/* Refuses a tree whose embeddings are missing or not finite. */
ts_status ts_api_check_embeddings(const treeslice_tree *tree, ts_error *error);
