/* Judging retrieved items against each query's relevant ones. */
#pragma once

#include "core/algo/offsets.h"

/* Counts the distinct ids of `truth`, which it reorders, and how many of the `count` distinct `items` are among them.
 * In both, -1 is padding. */
typedef struct {
    int64_t relevant, hits;
} ts_hits;

ts_hits ts_count_hits(const int64_t *items, int64_t count, int64_t *truth, int64_t truth_count);

/* An element for each query. Recall and precision are NaN for one that has no relevant item. */
typedef struct {
    int64_t *hits;
    double *recall, *precision;
} ts_query_metrics;

/* Sums over the queries that have a relevant item. All are whole numbers, so that the means are the same however the
 * queries are cut into batches. */
typedef struct {
    int64_t queries, hits;
    int64_t recall; /* in units of 2^-30 */
} ts_metric_totals;

/* Judges `top` items for each row of `truth`, and adds to `totals`. `truth_items` starts at entry truth.at[0], and is
 * reordered. */
void ts_judge_queries(const int64_t *items, int64_t top, ts_offsets truth, int64_t *truth_items,
                      ts_query_metrics metrics, ts_metric_totals *totals);

/* For totals of at least one query. */
double ts_mean_recall(const ts_metric_totals *totals);
double ts_mean_precision(const ts_metric_totals *totals, int64_t top);
