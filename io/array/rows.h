/* Rows of entries in a file (CSR rows, a LoD level, bags): their offsets, however stored, read at any position. */
#pragma once

#include "core/algo/offsets.h"
#include "io/array/read.h"

typedef enum {
    TS_ROWS_OFFSETS,     /* rows + 1 offsets, from 0 to `entries` */
    TS_ROWS_LENGTHS,     /* one length a row, adding up to `entries` */
    TS_ROWS_RESTARTING,  /* matrices of `period` rows, each with period + 1 offsets that start at 0 */
    TS_ROWS_COORDINATES, /* the array's first `entries` elements are each entry's row, and never decrease */
} ts_rows_form;

/* The caller fills all but `skip_index`, then calls ts_rows_open. */
typedef struct ts_rows {
    const ts_array *array; /* integers; borrowed */
    ts_rows_form form;
    int64_t count;   /* rows, over all matrices */
    int64_t entries; /* what the rows must add up to */
    int64_t period;
    const char *noun;           /* what messages about lengths call a row, if not "row" */
    const struct ts_rows *runs; /* if set, a coordinate stands for a run of entries, one of these; borrowed */
    ts_buffer skip_index;       /* the offset of every few thousandth row, for the forms that do not store it */
} ts_rows;

/* Checks the array's length and its total. Plain offsets are looked at only at their ends; other forms are scanned. */
ts_status ts_rows_open(ts_rows *rows, ts_error *error);

void ts_rows_free(ts_rows *rows);

/* Writes the span.count + 1 offsets of a span of rows, checked, and counted from the file's first entry. */
ts_status ts_rows_offsets(const ts_rows *rows, ts_span span, int64_t *offsets, ts_error *error);

/* Writes the entries of each of `count` rows, which may come in any order. Reads little more than their offsets. */
ts_status ts_rows_locate(const ts_rows *rows, const int64_t *which, int64_t count, ts_span *entries, ts_error *error);
