#include "core/events/splitters.h"

#include "core/algo/radix_sort.h"

static int64_t count_before(ts_integers list, int64_t time)
{
    return ts_lower_bound(list.data, list.count, time);
}

static int64_t count_up_to(ts_integers list, int64_t time)
{
    return time == INT64_MAX ? list.count : count_before(list, time + 1);
}

static int64_t midpoint(int64_t low, int64_t high)
{
    return low + (int64_t)(((uint64_t)high - (uint64_t)low) / 2);
}

static void find_ranges(const ts_integers *lists, int merges, int64_t runs, ts_reducer ranks, int64_t *low,
                        int64_t *high)
{
    for (int m = 0; m < merges; m++) {
        low[m] = high[m] = INT64_MAX; /* the second is complemented, so that the least is the latest */
        for (const ts_integers *list = lists + m * runs; list < lists + (m + 1) * runs; list++)
            if (list->count > 0) {
                low[m] = ts_min(low[m], ts_integers_at(*list, 0));
                high[m] = ts_min(high[m], ~ts_integers_at(*list, list->count - 1));
            }
    }
    ts_reduce(ranks, TS_LEAST, low, merges);
    ts_reduce(ranks, TS_LEAST, high, merges);
    for (int m = 0; m < merges; m++)
        high[m] = ts_max(low[m], ~high[m]);
}

/* Bisects for the time of each merge's last wanted event, all side by side, so that a step is one message. */
static void find_last_times(const ts_integers *lists, int merges, int64_t runs, const int64_t *wanted, ts_reducer ranks,
                            int64_t *low)
{
    int64_t high[TS_MERGES_AT_ONCE], found[TS_MERGES_AT_ONCE];
    find_ranges(lists, merges, runs, ranks, low, high);
    for (bool narrowing = true; narrowing;) {
        for (int m = 0; m < merges; m++) {
            found[m] = 0;
            for (int64_t run = 0; run < runs; run++)
                found[m] += count_up_to(lists[m * runs + run], midpoint(low[m], high[m]));
        }
        ts_reduce(ranks, TS_SUM, found, merges);
        narrowing = false;
        for (int m = 0; m < merges; m++) {
            if (found[m] >= wanted[m] || low[m] == high[m])
                high[m] = midpoint(low[m], high[m]);
            else
                low[m] = midpoint(low[m], high[m]) + 1;
            narrowing |= low[m] < high[m];
        }
    }
}

void ts_keep_earliest(ts_integers *lists, int merges, int64_t runs, const int64_t *wanted, ts_reducer ranks)
{
    int64_t last[TS_MERGES_AT_ONCE], before[TS_MERGES_AT_ONCE] = {0}, ties[TS_MERGES_AT_ONCE] = {0};
    find_last_times(lists, merges, runs, wanted, ranks, last);
    for (int m = 0; m < merges; m++)
        for (const ts_integers *list = lists + m * runs; list < lists + (m + 1) * runs; list++) {
            const int64_t earlier = count_before(*list, last[m]);
            before[m] += earlier;
            ties[m] += count_up_to(*list, last[m]) - earlier;
        }
    ts_reduce(ranks, TS_SUM, before, merges);
    ts_reduce(ranks, TS_SUM_OF_EARLIER, ties, merges);
    for (int m = 0; m < merges; m++) {
        int64_t left = wanted[m] - before[m] - ties[m];
        for (ts_integers *list = lists + m * runs; list < lists + (m + 1) * runs; list++) {
            const int64_t earlier = count_before(*list, last[m]);
            const int64_t taken = ts_clamp(left, 0, count_up_to(*list, last[m]) - earlier);
            list->count = earlier + taken;
            left -= taken;
        }
    }
}
