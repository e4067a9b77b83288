/* Text with a line for each entry: its coordinates, counted from 1, and its value, between blanks. Private to io. */
#pragma once

#include "io/array/array.h"
#include "io/text/source.h"

typedef struct {
    /* Set by the caller. */
    int axes;             /* coordinates in a line */
    const int64_t *shape; /* NULL if it is not known; coordinates are then int64 */
    ts_type value_type;   /* int64, float64 or complex128; of width 0 if lines have no value */
    int64_t lines;        /* of the file, that come before the source's next block */
    ts_array *index;      /* closed, one for each axis */
    ts_array *values;     /* likewise */

    /* Found. */
    int64_t count;
    int64_t largest[TS_MAX_RANK]; /* coordinate, counted from 1 */
} ts_entry_lines;

/* Parses the rest of a source, on all threads, into temporary arrays. Coordinates there count from 0. */
ts_status ts_entry_lines_read(ts_entry_lines *entries, ts_source *source, ts_inputs *inputs, ts_error *error);

/* Splits the next line of the source's head that is neither blank nor a comment, and moves `at` past it. `lines` counts
 * those that come before it. Returns its fields, of which it keeps at most `room`, or 0 if there is no such line. */
int ts_entry_lines_peek(const ts_source *source, const char **at, int64_t *lines, ts_field *fields, int room);
