/* What io's own files share about HDF5. Call these under the lock. Other layers do not include this. */
#pragma once

#include "core/base/memory.h"
#include "core/base/type.h"
#include "io/fs/inputs.h"
#include "io/hdf5/filters.h"
#include "io/hdf5/guard.h"
#include "io/hdf5/library.h"

#include <hdf5.h>

/* Fails with "`name`: cannot `action`: " and the innermost cause on HDF5's error stack. Call it before any other HDF5
 * function, which would clear the stack. */
#define ts_h5_fail(error, name, action) (ts_h5_explain(error, name, action), TS_FAILED)
void ts_h5_explain(ts_error *error, const char *name, const char *action);

bool ts_h5_has_signature(const char *file);

/* Adds to a message the h5py line that deletes a checksum. `name` is "FILE:/path", with "/path" at `path_at`. */
void ts_h5_advise_deleting(ts_error *error, const char *name, int path_at, const char *attribute);

/* Opens a file for reading, under HDF5's own kind of lock, and records it among the inputs. */
ts_status ts_h5_open_input(hid_t *opened, ts_inputs *inputs, const char *file, ts_error *error);

/* Reads an attribute of just `count` numbers, and says whether there is one. */
bool ts_h5_read_scalars(hid_t object, const char *name, hid_t type, void *to, int count);

/* Closes an identifier of any kind, if it is open, and zeroes it. */
void ts_h5_close(hid_t *id);

/* The ts_type of an HDF5 type; TS_OPAQUE for anything that is only copied. */
ts_type ts_h5_describe(hid_t type);

/* A new HDF5 type, as h5py would store `type`. */
hid_t ts_h5_type(ts_type type);

/* A new type for variable-length UTF-8 strings. */
hid_t ts_h5_string_type(void);

/* New link properties: UTF-8 names, and groups on the way are created. */
hid_t ts_h5_link_properties(void);

/* The largest box at the start of a row-major span of an array: fills `start` and `size`, and returns its elements.
 * A span is at most 2 * rank - 1 such boxes. */
int64_t ts_h5_box(int rank, const int64_t *shape, ts_span span, hsize_t *start, hsize_t *size);

/* Whether a type holds pointers into its file (variable-length data, references), which cannot be copied as bytes. */
bool ts_h5_is_variable(hid_t type);

/* How many chunks of a chunked dataset have been written, or -1. */
int64_t ts_h5_count_chunks(hid_t dataset);

/* Read and write a row-major span of a dataset's elements. `name` is for messages. */
ts_status ts_h5_read(hid_t dataset, hid_t type, ts_span span, void *to, const char *name, ts_error *error);
ts_status ts_h5_write(hid_t dataset, hid_t type, ts_span span, const void *from, const char *name, ts_error *error);
