/* Reading compressed chunks as they are stored, past HDF5's filters. Private to io/array. */
#pragma once

#include "io/array/array.h"
#include "io/array/raw_chunks.h"

/* The size in the file of the chunk that starts at `position`, or 0. */
int64_t ts_chunk_size(const ts_array *array, int64_t position);

/* Appends the chunk of `copy` to `compressed`, and records in `copy` where it is and how to inflate it. */
ts_status ts_chunk_read(const ts_array *array, ts_copy *copy, ts_buffer *compressed, ts_error *error);

/* Reads the one chunk of `copies` and carries them out. `work` has room for two chunks. */
ts_status ts_chunk_inflate(const ts_array *array, ts_copy *copies, int64_t count, char *to, ts_buffer *compressed,
                           char *work, ts_error *error);

ts_raw_trailer ts_trailer_for(const ts_array *array);
