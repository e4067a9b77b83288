/* One column of obs or var, in memory, to select or split by. Every column reads as levels and a code for each row: a
 * categorical's levels are its categories, and any other column has a level for each row. */
#pragma once

#include "io/cells/cells.h"

#include "core/base/type.h"

/* Starts zeroed. */
typedef struct {
    const ts_element *column; /* borrowed */
    bool text;                /* the levels are strings; otherwise numbers or bools of `type` */
    ts_type type;
    int64_t levels;
    ts_buffer codes; /* int64 for each row: its level, or -1 if it is missing or NaN */
    ts_buffer order; /* after ts_annotation_sort: the int64 levels that are not NaN, by value */

    /* Private. */
    ts_buffer characters, starts, numbers;
} ts_annotation;

/* Reads the first `most` levels, and no codes. */
ts_status ts_annotation_peek(ts_annotation *annotation, const ts_cells *cells, const ts_element *column, int64_t most,
                             ts_error *error);

/* Reads a column, which must have `rows` rows. */
ts_status ts_annotation_load(ts_annotation *annotation, const ts_cells *cells, const ts_element *column, int64_t rows,
                             ts_error *error);

ts_status ts_annotation_sort(ts_annotation *annotation, ts_error *error);
void ts_annotation_free(ts_annotation *annotation);

static inline int64_t ts_annotation_code(const ts_annotation *annotation, int64_t row)
{
    return ((const int64_t *)annotation->codes.data)[row];
}

/* A value to compare levels with. A long double holds every int64 and every double. */
typedef struct {
    const char *text;
    long double number;
} ts_annotation_value;

ts_annotation_value ts_annotation_level(const ts_annotation *annotation, int64_t level);

/* Reads what a user typed as a value of the column's type, so that 0.1 equals a float32's 0.1. False if it is none. */
bool ts_annotation_parse(const ts_annotation *annotation, const char *text, ts_annotation_value *value);

/* Negative, 0 or positive, as a level is below, at or above a value. */
int ts_annotation_compare(const ts_annotation *annotation, int64_t level, ts_annotation_value value);

/* The places in `order` of the levels that equal what a user typed. */
ts_span ts_annotation_find(const ts_annotation *annotation, const char *text);

/* A level as Python prints it. The result may lie in `room`. */
enum { TS_LABEL_ROOM = 48 };
const char *ts_annotation_label(const ts_annotation *annotation, int64_t level, char room[TS_LABEL_ROOM]);

/* Adds to a failure the levels that are nearest to `text`. Returns its status. */
ts_status ts_annotation_suggest(const ts_annotation *annotation, const char *text, ts_error *error);
