/* One column of one open dataset, taking encoded pieces. Private to the writer. The caller holds HDF5's lock. */
#pragma once

#include "core/batch/codec.h"
#include "io/hdf5/h5.h"
#include "io/output/declared.h"

typedef struct {
    const ts_declared_dataset *declared;
    char name[2 * TS_MAX_NAME];
    hid_t dataset, type; /* borrowed */
    int stripe;
    int64_t chunk_bytes; /* 0 unless compressed */
    ts_buffer *pending;  /* the start of a compressed chunk that straddles pieces; borrowed */
    ts_deflater deflater;
    ts_buffer packed;
} ts_column_writer;

/* A new HDF5 type for a dataset's elements. */
hid_t ts_column_writer_type(const ts_declared_dataset *declared);

/* Creates a dataset, with the groups on its path; a bounded one starts empty. */
ts_status ts_column_writer_create(hid_t file, const ts_output *output, const ts_declared_dataset *declared,
                                  hid_t *dataset, ts_error *error);

void ts_column_writer_init(ts_column_writer *sink, const ts_output *output, const ts_declared_dataset *declared,
                           int stripe, ts_buffer *pending);

/* Where a span of the column lies in its dataset, in row-major order, while the dataset has its present extent. */
ts_span ts_column_writer_span(const ts_column_writer *sink, ts_span span);

/* Writes a piece whose first element is the column's `first`. Compressed pieces must come in order. */
ts_status ts_column_writer_write(ts_column_writer *sink, int64_t first, const ts_buffer *share, ts_error *error);

/* Writes the last, partly filled chunk of a compressed column of `count` elements. */
ts_status ts_column_writer_finish(ts_column_writer *sink, int64_t count, ts_error *error);

void ts_column_writer_free(ts_column_writer *sink);
