#include "core/events/windows.h"

#include "core/algo/random.h"

#include <string.h>

enum { HELD_OUT = 0x686f6c64 }; /* the random stream's purpose */
_Static_assert((int)TS_LINE <= (int)TS_SLACK, "a history is copied in whole lines");

ts_window_sizes ts_windows_measure(ts_window_rule rule, ts_span positions)
{
    const int64_t end = positions.first + positions.count;
    const int64_t first = ts_clamp(rule.min_history, positions.first, end);

    /* Histories grow by one with each position, up to the first that is full. */
    const int64_t full = ts_clamp(rule.history, first, end);
    const __int128_t entries =
        ((__int128_t)first + full - 1) * (full - first) / 2 + (__int128_t)(end - full) * rule.history;
    return (ts_window_sizes){end - first, entries < INT64_MAX ? (int64_t)entries : INT64_MAX};
}

void ts_windows_add(ts_windows *windows, ts_window_rule rule, int64_t user, const char *items, ts_span positions)
{
    const int64_t width = windows->width;
    const int64_t skipped = ts_clamp(rule.min_history - positions.first, 0, positions.count);
    ts_window_sizes at = windows->filled;
    if (skipped == positions.count)
        return;
    memcpy(windows->targets + at.examples * width, items + skipped * width,
           (size_t)((positions.count - skipped) * width));
    for (int64_t i = skipped; i < positions.count; i++, at.examples++) {
        const int64_t length = ts_min(positions.first + i, rule.history);
        const char *from = items + (i - length) * width;
        char *to = windows->histories + at.entries * width;
        for (int64_t done = 0; done < length * width; done += TS_LINE)
            memcpy(to + done, from + done, TS_LINE);
        at.entries += length;
        windows->ends[at.examples] = at.entries;
        windows->users[at.examples] = user;
    }
    windows->filled = at;
}

bool ts_subset_takes_next(ts_subset_sampler *sampler)
{
    ts_random random = ts_random_at(sampler->seed, HELD_OUT, (uint64_t)sampler->left);
    const bool taken = ts_random_below(&random, sampler->left--) < sampler->wanted;
    sampler->wanted -= taken;
    return taken;
}
