/* Writing a declared output into its partial file: create it, stream into it between any number of openings and
 * closings, and complete it. While it is open, HDF5's metadata on disk stays as it was when it was last closed, which
 * is what lets a killed run go on from there. */
#pragma once

#include "io/output/declared.h"

/* Starts zeroed but for its first two members, which are borrowed. */
typedef struct {
    const ts_output *output;
    const char *partial;
    ts_buffer pending[TS_MAX_PARTS]; /* each compressed column's last chunk, until it is full */
    struct ts_open_output *open;
} ts_writer;

/* Refuses to put an object in a group of an existing file that holds anything else. */
ts_status ts_writer_check_group(const ts_output *output, ts_error *error);

/* Refuses parallel writing where it cannot work. */
ts_status ts_writer_check_parallel(const char *partial, ts_error *error);

/* Creates the file with its streamed datasets, and closes it. */
ts_status ts_writer_create(const ts_writer *writer, ts_error *error);

/* `communicator` is NULL, or points to the MPI_Comm of ranks that all write; then open, extend and close are
 * collective. */
ts_status ts_writer_open(ts_writer *writer, const void *communicator, ts_error *error);

/* Makes room for every column up to `end`. Any thread. */
ts_status ts_writer_extend(ts_writer *writer, const ts_cursor *end, ts_error *error);

/* Takes the disk space that extend made room for, because MPI-IO may hang on a full disk. */
ts_status ts_writer_reserve(ts_writer *writer, ts_error *error);

/* Writes an encoded share of a column. Any thread. */
ts_status ts_writer_write(ts_writer *writer, int column, int64_t first, const ts_buffer *share, ts_error *error);

/* Starts writing to disk what has been written so far, so that little is left for the next sync. Any thread. */
void ts_writer_start_sync(const ts_writer *writer);

/* Syncs what this node wrote, and none of HDF5's metadata. */
ts_status ts_writer_sync(const ts_writer *writer, ts_error *error);

ts_status ts_writer_close(ts_writer *writer, ts_error *error);

/* Reads an open file back, and fails unless it holds exactly what the output's cursor says. */
ts_status ts_writer_verify(ts_writer *writer, ts_error *error);

/* Adds the last chunks, the datasets held in memory and all attributes to a file that is open on one rank. */
ts_status ts_writer_complete(ts_writer *writer, ts_error *error);

void ts_writer_free(ts_writer *writer);
