/* Reading a dataset as a flat array of fixed-width elements in row-major order. */
#pragma once

#include "core/base/type.h"
#include "io/hdf5/node.h"

typedef struct ts_storage ts_storage;

/* Starts zeroed; `storage` is NULL until it is open. */
typedef struct {
    char name[TS_MAX_NAME]; /* "FILE:/path", for messages */
    ts_type type;
    int rank; /* 0 for a scalar */
    int64_t shape[TS_MAX_RANK];
    int64_t count;       /* elements */
    int64_t chunk_bytes; /* of one chunk, inflated, if the dataset is compressed; otherwise 0 */
    int64_t band_bytes;  /* of the chunks that a pass in row-major order has open at once; likewise */
    ts_storage *storage;
} ts_array;

/* Opens the dataset at `path` below `parent`, or `parent` itself if `path` is NULL. The array keeps the file open.
 * Refuses variable-length types, and a filter that is not available. */
ts_status ts_array_open(ts_array *array, const ts_node *parent, const char *path, ts_error *error);

/* The same, and refuses a dataset that does not hold integers or, unless `rank` is -1, has another rank. */
ts_status ts_array_open_integers(ts_array *array, const ts_node *parent, const char *path, int rank, ts_error *error);

/* Refuses an open array that does not hold integers. An empty one of floats becomes int64. */
ts_status ts_array_check_integers(ts_array *array, ts_error *error);

/* Opens elements that lie uncompressed, in row-major order, from byte `offset` of a file that is not HDF5. */
ts_status ts_array_open_raw(ts_array *array, const char *file, int64_t offset, ts_type type, int rank,
                            const int64_t *shape, ts_error *error);

void ts_array_close(ts_array *array);

/* The dataset's HDF5 type (an hid_t, borrowed), for writing values of any type unchanged. 0 for a raw array. */
int64_t ts_array_file_type(const ts_array *array);

/* Whether two arrays' elements have one type and byte order, so that their bytes mean the same. */
bool ts_array_same_type(const ts_array *a, const ts_array *b);

/* Refuses a large array for which the file has no storage. Such elements read as the fill value, so a small file can
 * declare any size: call this before allocating for a whole array. */
ts_status ts_array_check_stored(const ts_array *array, ts_error *error);

/* Reads elements into `to`, converted as by ts_convert; pass array->type for the bytes as stored. Any thread. */
ts_status ts_array_read(const ts_array *array, ts_span span, ts_type type, void *to, ts_error *error);

/* Reads the whole array into a buffer. Refuses one that is not stored. */
ts_status ts_array_load(const ts_array *array, ts_type type, ts_buffer *to, ts_error *error);

/* A job's read step: fetches the elements of `spans`, which may come in any order and overlap, as a parcel. Chunks
 * of gzip and lzf stay compressed in it, for whichever thread computes the batch to inflate. Any thread. */
ts_status ts_array_gather(const ts_array *array, const ts_span *spans, int64_t count, ts_buffer *raw, ts_error *error);

/* A job's compute step: turns a parcel into its spans' elements, back to back, converted to `type`; a `type` of kind
 * TS_OPAQUE leaves them as stored. Needs no file, and copies nothing if there is nothing to inflate or convert. */
ts_status ts_raw_decode(ts_buffer *raw, ts_type type, ts_buffer *scratch, ts_error *error);

/* Makes a parcel of elements that are already in memory. */
ts_status ts_raw_wrap(ts_buffer *elements, ts_type type, ts_error *error);

/* As ts_array_gather, for an array that is held in memory. */
ts_status ts_raw_gather(const ts_buffer *held, ts_type type, const ts_span *spans, int64_t count, ts_buffer *raw,
                        ts_error *error);

#define TS_AS_STORED ((ts_type){TS_OPAQUE, 0, false})
