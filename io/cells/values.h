/* Reading rows of a dataset of any type, strings and compounds included, a block at a time. */
#pragma once

#include "core/slice/selection.h"
#include "io/cells/element.h"

typedef enum {
    TS_BY_ROWS,     /* a row is an index of the first axis, or a scalar; strings of any kind become `char *` */
    TS_BY_ELEMENTS, /* a row is one element, in row-major order, and every type stays as it is stored */
} ts_values_view;

/* Starts zeroed. */
typedef struct {
    char name[TS_MAX_NAME];
    int64_t element; /* the hid_t of the type in `data` */
    ts_type type;    /* the same, and TS_OPAQUE unless it is a number */
    bool text;       /* `data` holds `const char *`, none of them NULL */
    bool variable;   /* `data` holds pointers of some kind */
    bool compressed;
    int rank; /* -1 for a null dataspace */
    int64_t shape[TS_MAX_RANK];
    int64_t rows, row_elements;
    int64_t block;  /* the most rows to read at once */
    ts_buffer data; /* the rows last read; what they point to lasts until the next read */

    /* Private. */
    int64_t dataset, memory; /* hid_t; `memory` is the type that the dataset is read as */
    int64_t stored_per_row, stored_count, field, string_width;
    bool flat, escaped;
    ts_buffer stored, positions, strings;
} ts_values;

/* Refuses object references, which would point nowhere in another file. */
ts_status ts_values_open(ts_values *values, const ts_node *root, ts_source source, ts_values_view view,
                         ts_error *error);
void ts_values_close(ts_values *values);

/* Checks a dataset against its `crc32`, if it has one; reading its rows does not. Not under the HDF5 lock. */
ts_status ts_source_check_crc(const ts_node *root, ts_source source, ts_error *error);

/* Refuses values that do not have a row for each of `length` positions. */
ts_status ts_values_expect(const ts_values *values, int64_t length, ts_error *error);

/* Reads the rows at a span of places on `axis`, or a span of rows if that is NULL. */
ts_status ts_values_read(ts_values *values, const ts_axis *axis, ts_span places, ts_error *error);

/* Turns what was read into int64 codes from 0, with -1 for a missing value. Refuses a code that has no category. */
ts_status ts_values_to_codes(ts_values *values, int first_code, int64_t categories, ts_error *error);
