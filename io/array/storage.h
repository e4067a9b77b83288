/* How an array's elements lie in its file. Private to array.c and read.c. */
#pragma once

#include "core/batch/codec.h"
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
