#include "core/batch/summary.h"

#include "core/base/crc32.h"

#include <string.h>

ts_summary *ts_summaries_new(int64_t count, int columns, ts_error *error)
{
    ts_summary *summaries = ts_allocate(count, ts_summary_bytes(columns), error);
    for (int64_t i = 0; summaries && i < count; i++)
        ts_summary_at(summaries, i)->columns = columns;
    return summaries;
}

int64_t ts_summary_stored_bytes(const ts_summary *summary)
{
    int64_t bytes = 0;
    for (int column = 0; column < summary->columns; column++)
        bytes += summary->column[column].bytes;
    return bytes;
}

void ts_summary_clear(ts_summary *summary)
{
    const int columns = summary->columns;
    memset(summary, 0, (size_t)ts_summary_bytes(columns));
    summary->columns = columns;
}

void ts_summary_copy(ts_summary *to, const ts_summary *from)
{
    memcpy(to, from, (size_t)ts_summary_bytes(from->columns));
}

void ts_summary_append(ts_summary *summary, const ts_summary *next)
{
    summary->batches += next->batches;
    summary->stop |= next->stop;
    for (int i = 0; i < TS_MAX_TOTALS; i++)
        summary->totals[i] += next->totals[i];
    for (int column = 0; column < summary->columns; column++) {
        ts_extent *all = summary->column + column;
        const ts_extent *added = next->column + column;
        all->count += added->count;
        all->bytes += added->bytes;
        all->base = (added->restarts ? 0 : all->base) + added->base;
        all->restarts |= added->restarts;
        if (added->bytes > 0)
            all->crc = ts_crc32_join(all->crc, added->crc, added->bytes);
    }
}
