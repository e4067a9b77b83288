#include "core/tree/metrics.h"

#include "core/algo/top_k.h"

#include <math.h>
#include <stdlib.h>

#define RECALL_UNIT 0x1p-30

ts_hits ts_count_hits(const int64_t *items, int64_t count, int64_t *truth, int64_t truth_count)
{
    ts_hits found = {0};
    if (truth_count == 0)
        return found;
    qsort(truth, (size_t)truth_count, sizeof *truth, ts_compare_int64);
    for (int64_t i = 0; i < truth_count; i++)
        found.relevant += truth[i] != -1 && (i == 0 || truth[i] != truth[i - 1]);
    for (int64_t i = 0; i < count; i++)
        found.hits += items[i] != -1 && bsearch(items + i, truth, (size_t)truth_count, sizeof *truth, ts_compare_int64);
    return found;
}

void ts_judge_queries(const int64_t *items, int64_t top, ts_offsets truth, int64_t *truth_items,
                      ts_query_metrics metrics, ts_metric_totals *totals)
{
    const int64_t *at = truth.at;
    for (int64_t i = 0; i < truth.rows; i++) {
        const ts_hits found = ts_count_hits(items + i * top, top, truth_items + (at[i] - at[0]), at[i + 1] - at[i]);
        metrics.hits[i] = found.hits;
        metrics.recall[i] = metrics.precision[i] = NAN;
        if (found.relevant == 0)
            continue;
        metrics.recall[i] = (double)found.hits / (double)found.relevant;
        metrics.precision[i] = (double)found.hits / (double)top;
        totals->queries++;
        totals->hits += found.hits;
        totals->recall += llround(metrics.recall[i] / RECALL_UNIT);
    }
}

double ts_mean_recall(const ts_metric_totals *totals)
{
    return (double)totals->recall * RECALL_UNIT / (double)totals->queries;
}

double ts_mean_precision(const ts_metric_totals *totals, int64_t top)
{
    return (double)totals->hits / (double)top / (double)totals->queries;
}
