/* How an array's elements lie in its file. Private to array.c, fetch.c, parcel.c and sources.c. */
#pragma once

#include "core/batch/codec.h"
#include "io/array/array.h"
#include "io/hdf5/h5.h"

struct ts_storage {
    hid_t dataset, type;
    bool stored;

    /* Elements that lie in one run of the file are read with pread, by many threads at once. */
    int descriptor; /* -1 if they do not */
    int64_t offset;

    /* Chunks that ts_codec can inflate are read as they are, past HDF5's filters. */
    bool direct;
    ts_codec codec;
    int64_t chunk[TS_MAX_RANK];
    int64_t chunk_count; /* elements in a chunk */
};

/* Counts among the inputs the files from which a virtual or external dataset of `file` takes its data, and refuses a
 * source that is missing. `creation` is the dataset's creation property list. */
ts_status ts_storage_check_sources(hid_t creation, const char *file, ts_error *error);

/* Reads elements as stored, by pread or through HDF5's filters. Any thread. */
ts_status ts_storage_read(const ts_array *array, ts_span span, void *to, ts_error *error);

/* A parcel ends with a label. Before it come either the elements, or compressed chunks followed by `copies` of
 * ts_copy, which say where each chunk's elements go. */
typedef struct {
    ts_type type;
    int64_t count;
    int64_t copies;
    int64_t chunk_bytes;
    char name[TS_MAX_NAME];
} ts_raw_trailer;

/* Elements to take from one chunk. Copies from the same chunk are adjacent. */
typedef struct {
    int64_t chunk; /* its first element's position in the array */
    int64_t from, to, count;
    ts_span packed; /* the chunk's bytes in the parcel */
    ts_codec codec;
} ts_copy;

/* Inflates the chunks that `copies` name and carries out the copies. `work` has room for two chunks. */
ts_status ts_inflate_copies(const ts_raw_trailer *label, const ts_copy *copies, int64_t count, const char *packed,
                            char *elements, char *work, ts_error *error);
