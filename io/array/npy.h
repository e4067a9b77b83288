/* NumPy's .npy files of numbers. */
#pragma once

#include "io/array/read.h"
#include "io/fs/atomic_file.h"

typedef struct {
    ts_type type;
    int rank;
    int64_t shape[TS_MAX_RANK];
    int64_t count;
    bool column_major; /* the elements lie in Fortran's order, and that differs from C's */
    int64_t offset;    /* of the first element */
} ts_npy;

/* Parses the start of a file, which may be any bytes. */
ts_status ts_npy_parse(ts_npy *npy, const void *bytes, int64_t size, ts_error *error);

/* Whether a file begins as a .npy does, or is named like one. */
bool ts_is_npy(const char *file);

/* Parses a file's header, and opens its elements in the order in which they lie. Unless npy->column_major, that is
 * the array itself, ready to be streamed. */
ts_status ts_npy_open(ts_npy *npy, ts_array *array, ts_inputs *inputs, const char *file, ts_error *error);

/* Reads all of an opened file in row-major order, converted as by ts_convert. */
ts_status ts_npy_load(const ts_npy *npy, const ts_array *array, ts_type type, ts_buffer *to, ts_error *error);

/* Writes the header of a row-major array; the caller then writes its elements with ts_atomic_file_write. */
ts_status ts_npy_write_header(ts_atomic_file *atomic, ts_type type, int rank, const int64_t *shape, ts_error *error);
