#include "core/tree/metrics.h"

#include "check.h"
#include "core/algo/random.h"

enum { QUERIES = 300, TOP = 6, IDS = 14, LONGEST = 10 };

static bool has(const int64_t *ids, int64_t count, int64_t id)
{
    for (int64_t i = 0; i < count; i++)
        if (ids[i] == id)
            return true;
    return false;
}

static ts_quality plain_quality(const int64_t *items, const int64_t *truth, int64_t listed)
{
    double hits = 0;
    double gain = 0;
    for (int rank = 0; rank < TOP; rank++) {
        const bool hit = items[rank] != -1 && has(truth, listed, items[rank]) && !has(items, rank, items[rank]);
        hits += hit;
        gain += hit / log2(rank + 2);
    }
    double relevant = 0;
    double ideal = 0;
    for (int64_t id = 0; id < IDS; id++) {
        relevant += has(truth, listed, id);
        ideal += has(truth, listed, id) && relevant <= TOP ? 1 / log2(relevant + 1) : 0;
    }
    return relevant > 0 ? (ts_quality){hits / relevant, hits / TOP, hits > 0, gain / ideal}
                        : (ts_quality){NAN, NAN, NAN, NAN};
}

static bool near(double a, double b)
{
    return isnan(a) ? isnan(b) : fabs(a - b) < 1e-9;
}

TS_TEST(metrics, agree_with_plain_loops_and_sum_alike_over_any_cut)
{
    ts_random random = ts_random_at(1, 0, 0);
    int64_t items[QUERIES * TOP];
    int64_t truth[QUERIES * LONGEST];
    int64_t offsets[QUERIES + 1] = {0};
    for (int i = 0; i < TS_COUNT(items); i++)
        items[i] = ts_random_below(&random, IDS + 1) - 1;
    for (int i = 0; i < TS_COUNT(truth); i++)
        truth[i] = ts_random_below(&random, IDS + 1) - 1;
    for (int i = 0; i < QUERIES; i++)
        offsets[i + 1] = offsets[i] + ts_random_below(&random, LONGEST + 1);

    int64_t hits[QUERIES];
    double recall[QUERIES];
    double precision[QUERIES];
    double ndcg[QUERIES];
    ts_quality_sums sums = {0};
    ts_buffer scratch = {0};
    ts_error error;
    TS_ASSERT_OK(ts_quality_judge(items, QUERIES, TOP, (ts_item_lists){offsets, truth},
                                  (ts_quality_columns){hits, recall, precision, ndcg}, &sums, &scratch, &error),
                 error);

    ts_quality total = {0};
    ts_quality_sums singly = {0};
    double judged = 0;
    for (int64_t i = QUERIES - 1; i >= 0; i--) {
        TS_ASSERT_OK(ts_quality_judge(items + i * TOP, 1, TOP, (ts_item_lists){offsets + i, truth},
                                      (ts_quality_columns){0}, &singly, &scratch, &error),
                     error);
        const ts_quality own = plain_quality(items + i * TOP, truth + offsets[i], offsets[i + 1] - offsets[i]);
        CU_ASSERT(near(recall[i], own.recall) && near(precision[i], own.precision) && near(ndcg[i], own.ndcg));
        CU_ASSERT(hits[i] == (isnan(own.recall) ? 0 : llround(own.precision * TOP)));
        if (isnan(own.recall))
            continue;
        judged++;
        total = (ts_quality){total.recall + own.recall, total.precision + own.precision, total.hit_rate + own.hit_rate,
                             total.ndcg + own.ndcg};
    }
    const ts_quality means = ts_quality_means(&sums, TOP);
    CU_ASSERT(judged < QUERIES && memcmp(&sums, &singly, sizeof sums) == 0);
    CU_ASSERT(near(means.recall, total.recall / judged) && near(means.precision, total.precision / judged));
    CU_ASSERT(near(means.hit_rate, total.hit_rate / judged) && near(means.ndcg, total.ndcg / judged));
    CU_ASSERT(isnan(ts_quality_means(&(ts_quality_sums){0}, TOP).ndcg));
    ts_buffer_free(&scratch);
}
