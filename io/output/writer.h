/* Writing a job's declared outputs into their partial files: create them, stream into them between any number of
 * openings and closings, and complete them. While a file is open, HDF5's metadata on disk stays as it was when it was
 * last closed, which is what lets a killed run go on from there. */
#pragma once

#include "io/output/declared.h"

typedef struct ts_writer ts_writer;

/* Refuses to put an object in a group of an existing file that holds anything else. */
ts_status ts_writer_check_group(const ts_output *output, ts_error *error);

/* Refuses parallel writing where it cannot work. */
ts_status ts_writer_check_parallel(const ts_output *output, ts_error *error);

/* Borrows outputs whose columns are all declared. NULL, with the error set, on failure. */
ts_writer *ts_writer_new(const ts_outputs *outputs, ts_error *error);
void ts_writer_free(ts_writer *writer);

/* Creates the files with their streamed datasets, and closes them. The cursor returns to the start. */
ts_status ts_writer_create(ts_writer *writer, ts_error *error);

/* `communicator` is NULL, or points to the MPI_Comm of ranks that all write; then open, extend and close are
 * collective, and one rank `reserves` disk space for all, because MPI-IO may hang on a full disk. */
ts_status ts_writer_open(ts_writer *writer, const void *communicator, bool reserves, ts_error *error);

/* Makes room for the batches `next`, which follow those of `cursor`. */
ts_status ts_writer_extend(ts_writer *writer, const ts_summary *cursor, const ts_summary *next, ts_error *error);

/* Writes an encoded part of a column. Parts of a compressed column must come in order. Any thread. */
ts_status ts_writer_write(ts_writer *writer, int column, int64_t first, const ts_buffer *part, ts_error *error);

/* Has the disk begin on what has been written, if that is enough, so that little is left for a sync. Any thread. */
void ts_writer_start_writeback(ts_writer *writer);

/* Syncs what this node wrote, and none of HDF5's metadata. */
ts_status ts_writer_sync(const ts_writer *writer, ts_error *error);

ts_status ts_writer_close(ts_writer *writer, ts_error *error);

/* Adds the last chunks, the datasets that are not streamed and all attributes to files that are open on one rank. */
ts_status ts_writer_complete(ts_writer *writer, ts_error *error);

/* What a later run needs beside the files: the cursor, and each compressed column's unfinished chunk. */
ts_status ts_writer_save(const ts_writer *writer, ts_buffer *state, ts_error *error);

/* Takes that state back, reads the files, and fails unless they hold exactly what it says. Leaves them closed. */
ts_status ts_writer_restore(ts_writer *writer, const ts_buffer *state, ts_error *error);
