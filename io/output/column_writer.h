/* One column of a dataset, taking encoded parts. Private to io/output. The caller holds HDF5's lock, except
 * to extend and to write, which take it only if they need it. */
#pragma once

#include "core/batch/codec.h"
#include "io/hdf5/h5.h"
#include "io/output/declared.h"

typedef struct {
    ts_declared_dataset declared; /* a copy, since the list moves when a finish step adds to it */
    char name[2 * TS_MAX_NAME];
    int stripe;
    hid_t dataset, type; /* while it is open */
    int descriptor;      /* of the file, if the column is written past HDF5 */
    int64_t offset;      /* of the column in that file; otherwise 0 */
    int64_t length;      /* elements that the dataset was last extended to hold */
    ts_buffer pending;   /* the start of a compressed chunk that straddles parts */
} ts_column_writer;

void ts_column_writer_init(ts_column_writer *writer, const ts_output *output, const ts_declared_dataset *declared,
                           int stripe);

/* Each leaves the dataset open. Creating makes the groups on its path too; a bounded dataset starts empty. */
ts_status ts_column_writer_create(ts_column_writer *writer, hid_t file, ts_error *error);
ts_status ts_column_writer_open(ts_column_writer *writer, hid_t file, ts_error *error);

/* Has an open column that is one large run of its file written with pwrite, so that other threads can read through
 * HDF5 meanwhile. */
void ts_column_writer_bypass(ts_column_writer *writer, int descriptor);

/* Makes the dataset hold `count` elements in each of its columns. */
ts_status ts_column_writer_extend(ts_column_writer *writer, int64_t count, ts_error *error);

/* Writes a part whose first element is the column's `first`. Compressed parts must come in order. */
ts_status ts_column_writer_write(ts_column_writer *writer, int64_t first, const ts_buffer *part, ts_error *error);

/* Writes the last, partly filled chunk of a compressed column of `count` elements. */
ts_status ts_column_writer_finish(ts_column_writer *writer, int64_t count, ts_error *error);

/* Fails unless the dataset has the size, and this column the elements, that `cursor` says. */
ts_status ts_column_writer_verify(const ts_column_writer *writer, const ts_summary *cursor, ts_error *error);

/* Returns `status`, or if that is TS_OK, any failure to write what HDF5 has cached. */
ts_status ts_column_writer_close(ts_column_writer *writer, ts_status status, ts_error *error);

void ts_column_writer_free(ts_column_writer *writer);
