#include "core/algo/offsets.h"

#include <inttypes.h>

ts_status ts_offsets_check(const int64_t *at, int64_t count, int64_t first, int64_t entries, ts_error *error)
{
    for (int64_t i = 0; i < count; i++) {
        if (i > 0 && at[i] < at[i - 1])
            return ts_fail(error, "offsets decrease: offset %" PRId64 " is %" PRId64 ", after %" PRId64, first + i,
                           at[i], at[i - 1]);
        if (at[i] < 0 || at[i] > entries)
            return ts_fail(error, "offset %" PRId64 " is %" PRId64 ", but there are %" PRId64 " entries", first + i,
                           at[i], entries);
    }
    return TS_OK;
}

int64_t ts_offsets_find(ts_offsets offsets, int64_t entry)
{
    int64_t low = 0;
    int64_t high = offsets.rows;
    while (high - low > 1) {
        const int64_t middle = low + (high - low) / 2;
        if (offsets.at[middle] <= entry)
            low = middle;
        else
            high = middle;
    }
    return low;
}
