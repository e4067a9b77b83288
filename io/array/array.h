/* A dataset, opened as a flat array of fixed-width elements in row-major order. */
#pragma once

#include "core/base/type.h"
#include "io/hdf5/node.h"

typedef struct ts_storage ts_storage;

/* Starts zeroed; `storage` is NULL until it is open. */
typedef struct ts_array {
    char name[TS_MAX_NAME]; /* "FILE:/path", for messages */
    ts_type type;
    int rank; /* 0 for a scalar */
    int64_t shape[TS_MAX_RANK];
    int64_t count;       /* elements */
    int64_t chunk_bytes; /* of one chunk, inflated, if the dataset is compressed; otherwise 0 */
    int64_t band_bytes;  /* of the chunks that a pass in row-major order has open at once; likewise */
    ts_inputs *inputs;   /* borrowed */
    ts_storage *storage;
} ts_array;

/* Opens the dataset at `path` below `parent`, or `parent` itself if `path` is NULL. The array keeps the file open.
 * Refuses variable-length types, and a filter that is not available. */
ts_status ts_array_open(ts_array *array, const ts_node *parent, const char *path, ts_error *error);

/* The type and shape of what ts_array_open would open, as a closed array; its rank is -1 if that fails. */
ts_array ts_array_probe(const ts_node *parent, const char *path);

/* As ts_array_open, and refuses a dataset that does not hold integers or, unless `rank` is -1, has another rank. */
ts_status ts_array_open_integers(ts_array *array, const ts_node *parent, const char *path, int rank, ts_error *error);

/* Refuses an open array that does not hold integers. An empty one of floats becomes int64. */
ts_status ts_array_check_integers(ts_array *array, ts_error *error);

/* Opens elements that lie uncompressed, in row-major order, from byte `offset` of a file that is not HDF5. */
ts_status ts_array_open_raw(ts_array *array, ts_inputs *inputs, const char *file, int64_t offset, ts_type type,
                            int rank, const int64_t *shape, ts_error *error);

void ts_array_close(ts_array *array);

/* The dataset's HDF5 type (an hid_t, borrowed), for writing values of any type unchanged. 0 for a raw array. */
int64_t ts_array_file_type(const ts_array *array);

/* Whether two arrays' elements have one type and byte order, so that their bytes mean the same. */
bool ts_array_same_type(const ts_array *a, const ts_array *b);

/* Refuses an array of which the file leaves out more than 2^24 elements. Those read as the fill value, so a small file
 * can declare any size. Every read checks this; call it before allocating or planning for a whole array. A closed array
 * passes. */
ts_status ts_array_check_stored(const ts_array *array, ts_error *error);
