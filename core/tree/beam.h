/* Retrieval by beam search. From the root down, the children of the beam's nodes are scored against the query; leaves
 * become candidates, and the best inner nodes the next beam. A beam as wide as the tree scores every item.
 *
 * An excluded leaf is never scored, nor is a node that has only such leaves below it. Where the best `beam` nodes lead
 * to too few items, the next best join them. So a query gets `top` items unless the tree has no more to give. */
#pragma once

#include "core/tree/metrics.h"
#include "core/tree/topology.h"

typedef enum { TS_INNER_PRODUCT, TS_SQUARED_DISTANCE } ts_metric;

typedef struct {
    const ts_tree *tree;
    const ts_topology *topology;
    ts_metric metric;       /* for ts_search_run */
    int64_t beam, top;      /* positive */
    ts_item_lists excluded; /* for each query, or all zero. Repeats, and ids that the tree lacks, do no harm. */
} ts_search;

/* One query's working space. Starts zeroed, and holds nothing between calls. */
typedef struct {
    ts_buffer nodes, leaves, children, excluded;
} ts_beam;

void ts_beam_free(ts_beam *beam);

/* Searches a tree with finite embeddings. Writes `top` items and scores for each of `count` finite queries: the best
 * first, ties to the lower item id, then -1 with the worst possible score. Tied inner nodes go to the earlier in their
 * layer. */
ts_status ts_search_run(const ts_search *search, const float *queries, int64_t count, int64_t *items, float *scores,
                        ts_beam *scratch, ts_error *error);

/* Writes a score, higher for better, for each of `count` > 0 pairs of a query's number and a node's id. The queries
 * never decrease. A failure ends the search with its status. */
typedef ts_status ts_score_function(void *context, const int64_t *queries, const int64_t *nodes, int64_t count,
                                    float *scores, ts_error *error);

typedef struct {
    ts_score_function *score;
    void *context;
    int64_t block; /* queries that go down the tree together; positive */
} ts_scorer;

/* The same search by a function, which is called on this thread, once a layer for each block of queries. The tree needs
 * no embeddings. Refuses a score that is NaN. */
ts_status ts_search_with(const ts_search *search, ts_scorer scorer, int64_t count, int64_t *items, float *scores,
                         ts_error *error);
