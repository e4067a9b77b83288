/* Raw chunks: a buffer of elements as they were read, perhaps still compressed. It holds no pointers and needs no
 * file, so any rank can decode it. */
#pragma once

#include "core/base/memory.h"
#include "core/base/type.h"
#include "core/batch/codec.h"
#include "io/hdf5/ledger.h"

/* A job's compute step: turns raw chunks into their spans' elements, back to back, converted to `type`; a `type` of
 * kind TS_OPAQUE leaves them as stored. Needs no file, and copies nothing if there is nothing to inflate or convert. */
ts_status ts_raw_decode(ts_buffer *raw, ts_type type, ts_buffer *scratch, ts_error *error);

/* Makes raw chunks of elements that are already in memory. */
ts_status ts_raw_wrap(ts_buffer *elements, ts_type type, ts_error *error);

/* As ts_array_gather, for an array that is held in memory. */
ts_status ts_raw_gather(const ts_buffer *elements, ts_type type, const ts_span *spans, int64_t count, ts_buffer *raw,
                        ts_error *error);

#define TS_AS_STORED ((ts_type){TS_OPAQUE, 0, false})

/* The rest is private to io/array. The buffer ends with this trailer. Before it come either the elements, or compressed
 * chunks followed by `copies` of ts_copy, which say where each chunk's elements go, and `recorded` of ts_raw_span. */
typedef struct {
    ts_type type;
    int64_t count;
    int64_t copies, recorded;
    int64_t chunk_bytes;
    char name[TS_MAX_NAME];
} ts_raw_trailer;

/* Elements to take from one chunk. Copies from the same chunk are adjacent. */
typedef struct {
    int64_t chunk; /* its first element's position in the array */
    int64_t from, to, count;
    ts_span compressed; /* the chunk's bytes in the buffer */
    ts_codec codec;
} ts_copy;

/* A span of the array that goes into the ledger, and where it starts among the elements that were gathered. */
typedef struct {
    ts_span span;
    int64_t to;
} ts_raw_span;

ts_status ts_raw_record(ts_ledger_entry *ledger, const ts_raw_span *spans, int64_t count, const char *elements,
                        int width, ts_error *error);

/* Inflates the chunks that `copies` name and carries out the copies. `work` has room for two chunks. */
ts_status ts_inflate_copies(const ts_raw_trailer *trailer, const ts_copy *copies, int64_t count, const char *compressed,
                            char *elements, char *work, ts_error *error);
