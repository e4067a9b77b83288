/* How an array's elements lie in its file. Private to io/array. */
#pragma once

#include "core/batch/codec.h"
#include "io/array/tiling.h"
#include "io/hdf5/h5.h"
#include "io/hdf5/ledger.h"

/* Elements of an array in a folder of parts that lie together in one part. */
typedef struct {
    ts_span span;
    const struct ts_array *part;
    int64_t from; /* the first one's position there */
    int64_t base; /* what is added to offsets */
} ts_segment;

struct ts_storage {
    hid_t dataset, type;
    int64_t unstored;        /* elements that the file declares but does not hold */
    int64_t overread;        /* bytes that HDF5 may have to inflate beside those that it is asked for */
    int64_t inflated_bytes;  /* for ts_h5_expect_chunks */
    ts_ledger_entry *ledger; /* NULL if it has no checksum */

    /* Elements that lie in one run of the file are read with pread, by many threads at once. */
    int descriptor; /* -1 if they do not */
    int64_t offset;

    /* Chunks that ts_codec can inflate are read as they are, past HDF5's filters. Unless they are too large or
     * too narrow, elements are copied `direct` from them. */
    bool own_codec, direct;
    ts_codec codec;
    int64_t chunk[TS_MAX_RANK];
    int64_t chunk_count; /* elements in a chunk */

    /* An array in a folder of parts is read from theirs. */
    struct ts_array *parts;
    int64_t part_count;
    ts_buffer segments; /* in order; none is empty */

    ts_tiles *tiles; /* NULL unless the chunks run down the columns */
};
