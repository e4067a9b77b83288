#include "core/batch/ragged.h"

ts_status ts_offsets_from_lengths(const int64_t *lengths, int64_t count, bool leads, ts_buffer *offsets,
                                  ts_rebase *rebase, ts_error *error)
{
    if (ts_buffer_resize(offsets, count + leads, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *to = offsets->data;
    int64_t total = 0;
    if (leads)
        *to++ = 0;
    for (int64_t i = 0; i < count; i++) {
        total += lengths[i];
        to[i] = total;
    }
    *rebase = (ts_rebase){.rebased = count + leads, .advance = total};
    return TS_OK;
}

int64_t ts_find_unsorted(ts_offsets rows, ts_span entries, const int64_t *values, bool strict)
{
    const int64_t *start = rows.at + ts_offsets_find(rows, entries.first);
    for (int64_t i = 1; i < entries.count; i++) {
        if (strict ? values[i] > values[i - 1] : values[i] >= values[i - 1])
            continue;
        while (*start < entries.first + i)
            start++;
        if (*start != entries.first + i)
            return entries.first + i;
    }
    return -1;
}
