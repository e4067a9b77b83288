/* Filtering entries by their coordinates, in phases: mark each axis, count, then pack each array.
 *
 * The result is a bit for each entry, so the phases know nothing of each other's types, and none looks at rows. */
#pragma once

#include "core/base/isa.h"
#include "core/slice/selection.h"

/* A borrowed view of the buffer that ts_filter_start was given. */
typedef struct {
    ts_isa isa;
    int64_t count, kept;
    uint64_t *marks;
    int64_t *before; /* for each word of marks, how many are set in those before it */
} ts_filter;

/* Starts with all `count` entries kept. */
ts_status ts_filter_start(ts_filter *filter, ts_isa isa, int64_t count, ts_buffer *scratch, ts_error *error);

/* Drops the entries whose int32 or int64 coordinate `axis` does not select; a list must have been inverted. Returns
 * the first entry whose coordinate is outside the axis, kept or not, or -1. */
int64_t ts_filter_mark(ts_filter *filter, const ts_axis *axis, const void *coordinates, int width);

static inline void ts_filter_drop(ts_filter *filter, int64_t entry)
{
    filter->marks[entry / 64] &= ~((uint64_t)1 << entry % 64);
}

/* Ends the marking, and sets `kept`. */
void ts_filter_count(ts_filter *filter);

/* Copies the kept elements, of any width. `to` may be `from`, and TS_SLACK bytes after them may be overwritten. */
void ts_filter_pack(const ts_filter *filter, void *to, const void *from, int64_t width);

/* The same for coordinates, each of which becomes its first place on `axis`. The width must hold every place. */
void ts_filter_pack_places(const ts_filter *filter, const ts_axis *axis, void *to, const void *from, int width);

/* Turns `count` offsets among all entries into offsets among the kept ones, in place. */
void ts_filter_offsets(const ts_filter *filter, int64_t *offsets, int64_t count);
