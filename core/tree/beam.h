/* Retrieval by beam search. From the root down, the children of the beam's nodes are scored against the query; leaves
 * become candidates, and the best inner nodes the next beam. A beam as wide as the tree scores every item. */
#pragma once

#include "core/tree/topology.h"

typedef enum { TS_INNER_PRODUCT, TS_SQUARED_DISTANCE } ts_metric;

typedef struct {
    const ts_tree *tree; /* with finite embeddings */
    const ts_topology *topology;
    ts_metric metric;
    int64_t beam, top; /* positive */
} ts_search;

/* Writes `top` items and scores for each of `count` finite queries: the best first, ties to the lower item id, then -1
 * with the worst possible score. Tied inner nodes go to the earlier in their layer. */
ts_status ts_search_run(const ts_search *search, const float *queries, int64_t count, int64_t *items, float *scores,
                        ts_buffer *scratch, ts_error *error);
