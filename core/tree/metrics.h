/* How well ranked items match the truth: recall, precision, hit rate and NDCG. */
#pragma once

#include "core/base/memory.h"

/* A borrowed list of item ids for each query: that of query i is items[offsets[i]] .. items[offsets[i + 1] - 1]. */
typedef struct {
    const int64_t *offsets, *items;
} ts_item_lists;

/* Of one query, or the means of many. They are NaN where there is no relevant item. */
typedef struct {
    double recall;    /* hits over distinct relevant items */
    double precision; /* hits over `top` */
    double hit_rate;  /* 1 if there is a hit, else 0 */
    double ndcg;      /* a hit at rank r from 1 gains 1 / log2(r + 1); their sum, over the most that `top` could gain */
} ts_quality;

/* Sums over the queries that have a relevant item. They are whole numbers, so that they add up to the same however the
 * queries are cut. Starts zeroed. */
typedef struct {
    int64_t judged, hits, queries_hit;
    int64_t recall, ndcg; /* in units of 2^-30 */
} ts_quality_sums;

/* Arrays with an element for each query. Any may be NULL. */
typedef struct {
    int64_t *hits;
    double *recall, *precision, *ndcg;
} ts_quality_columns;

/* Judges `count` rows of `top` > 0 items, best first, and adds them to `sums`. In both the items and the truth, -1 is
 * padding and a repeat counts once. */
ts_status ts_quality_judge(const int64_t *items, int64_t count, int64_t top, ts_item_lists truth,
                           ts_quality_columns each, ts_quality_sums *sums, ts_buffer *scratch, ts_error *error);

ts_quality ts_quality_means(const ts_quality_sums *sums, int64_t top);
