#include "core/tree/metrics.h"

#include "core/algo/top_k.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define UNIT 0x1p-30

/* For a rank from 0. It is a whole number, so that the last bit of a machine's log2 changes no result. */
static int64_t gain_at(int64_t rank)
{
    return llround(0x1p32 / log2((double)rank + 2));
}

/* `found` has room for a mark on each relevant item. */
static ts_quality judge_query(const int64_t *items, int64_t top, const int64_t *truth, int64_t relevant, bool *found,
                              int64_t *hits)
{
    *hits = 0;
    if (relevant == 0)
        return (ts_quality){NAN, NAN, NAN, NAN};
    memset(found, 0, (size_t)relevant);
    int64_t gain = 0;
    for (int64_t rank = 0; rank < top; rank++) {
        const int64_t *match = bsearch(items + rank, truth, (size_t)relevant, sizeof *truth, ts_compare_int64);
        if (match && !found[match - truth]) {
            found[match - truth] = true;
            ++*hits;
            gain += gain_at(rank);
        }
    }
    int64_t ideal = 0;
    for (int64_t rank = 0; rank < ts_min(relevant, top); rank++)
        ideal += gain_at(rank);
    return (ts_quality){(double)*hits / (double)relevant, (double)*hits / (double)top, *hits > 0,
                        (double)gain / (double)ideal};
}

ts_status ts_quality_judge(const int64_t *items, int64_t count, int64_t top, ts_item_lists truth,
                           ts_quality_columns each, ts_quality_sums *sums, ts_buffer *scratch, ts_error *error)
{
    for (int64_t i = 0; i < count; i++) {
        const int64_t listed = truth.offsets[i + 1] - truth.offsets[i];
        if (ts_buffer_resize(scratch, listed, sizeof(int64_t) + sizeof(bool), error))
            return TS_FAILED;
        int64_t *sorted = scratch->data;
        int64_t relevant = 0;
        for (int64_t at = truth.offsets[i]; at < truth.offsets[i + 1]; at++)
            if (truth.items[at] != -1)
                sorted[relevant++] = truth.items[at];
        relevant = ts_sort_distinct(sorted, relevant);
        int64_t hits;
        const ts_quality quality =
            judge_query(items + i * top, top, sorted, relevant, (bool *)(sorted + listed), &hits);
        if (each.hits)
            each.hits[i] = hits;
        if (each.recall)
            each.recall[i] = quality.recall;
        if (each.precision)
            each.precision[i] = quality.precision;
        if (each.ndcg)
            each.ndcg[i] = quality.ndcg;
        if (relevant == 0)
            continue;
        sums->judged++;
        sums->hits += hits;
        sums->queries_hit += hits > 0;
        sums->recall += llround(quality.recall / UNIT);
        sums->ndcg += llround(quality.ndcg / UNIT);
    }
    return TS_OK;
}

ts_quality ts_quality_means(const ts_quality_sums *sums, int64_t top)
{
    if (sums->judged == 0)
        return (ts_quality){NAN, NAN, NAN, NAN};
    const double judged = (double)sums->judged;
    return (ts_quality){(double)sums->recall * UNIT / judged, (double)sums->hits / (double)top / judged,
                        (double)sums->queries_hit / judged, (double)sums->ndcg * UNIT / judged};
}
