/* The parts of slicing that do more than drop entries: repeating them, sorting them and cutting their dense blocks. */
#pragma once

#include "core/slice/selection.h"

/* Entries as parallel arrays, each a buffer that these functions may replace. */
typedef struct {
    int64_t count;
    int arrays;
    ts_buffer *array[TS_MAX_RANK + 1];
    int64_t width[TS_MAX_RANK + 1];
    int64_t *offsets; /* rows + 1 from 0, or NULL */
    int64_t rows;
} ts_entry_arrays;

typedef struct {
    ts_buffer order, elements;
} ts_reorder_scratch;

/* Array `which` holds each entry's first place on `axis`. Puts a copy beside the entry for every later place. */
ts_status ts_repeat_entries(ts_entry_arrays *entries, int which, const ts_axis *axis, ts_reorder_scratch *scratch,
                            ts_error *error);

/* Fills `copies` with an int32 for each place in an inverted list: how often its index occurs from there on. */
ts_status ts_count_copies(const ts_axis *axis, ts_buffer *copies, ts_error *error);

/* Sorts each row by the integers of array `which`. Sets `duplicate` to an entry that then equals the one before it in
 * its row, or to -1. */
ts_status ts_sort_rows(ts_entry_arrays *entries, int which, int64_t *duplicate, ts_reorder_scratch *scratch,
                       ts_error *error);

/* The first entry that does not come strictly after the one before it, comparing `count` keys in turn, or -1.
 * No key is negative. */
int64_t ts_first_unsorted(const ts_integers *keys, int count);

/* Replaces `count` row-major blocks of `width`-byte cells with the cells that `axes` selects from each. */
ts_status ts_slice_dense(ts_buffer *blocks, int64_t count, ts_axes axes, int64_t width, ts_buffer *scratch,
                         ts_error *error);
