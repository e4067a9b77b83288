/* HDF5's gzip, lzf, zstd and shuffle filters on plain bytes, so that any thread of any rank can run them. */
#pragma once

#include "core/base/crc32.h"
#include "core/base/memory.h"

typedef enum { TS_UNCOMPRESSED, TS_GZIP, TS_LZF, TS_ZSTD } ts_compression;

typedef struct {
    ts_compression compression;
    int shuffle; /* the element width if bytes were grouped by significance before compression, else 0 */
} ts_codec;

enum { TS_UNDECODABLE = -1, TS_NEEDS_ROOM = -2 };

/* Undoes a compression alone. Returns how many bytes it wrote, or one of those two. */
int64_t ts_decompress(ts_compression compression, const void *packed, int64_t packed_size, void *to, int64_t room);

/* The size that a zstd frame claims to inflate to, or 0 if it does not say. */
int64_t ts_zstd_size(const void *packed, int64_t packed_size);

/* Restores a chunk of exactly `size` bytes. `scratch` holds another `size`. */
ts_status ts_codec_inflate(ts_codec codec, const void *packed, int64_t packed_size, void *chunk, int64_t size,
                           void *scratch, ts_error *error);

/* Shuffles and gzips chunks of one size. Shuffling makes a plane of each byte of the elements, and a plane that looks
 * like noise is stored as it is, in the same zlib stream. Starts zeroed. */
typedef struct {
    ts_buffer work;
    int64_t size;  /* of a chunk */
    int64_t bound; /* of a compressed chunk */
    int width;
} ts_deflater;

enum { TS_GZIP_LEVEL = 1 };

ts_status ts_deflater_init(ts_deflater *deflater, int64_t size, int width, ts_error *error);

/* Writes at most deflater->bound bytes, and returns how many, or -1. */
int64_t ts_deflate(ts_deflater *deflater, const void *chunk, void *packed, ts_error *error);

void ts_deflater_free(ts_deflater *deflater);
