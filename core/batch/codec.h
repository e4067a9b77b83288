/* HDF5's gzip, lzf and shuffle filters on plain bytes, so that any thread of any rank can run them. */
#pragma once

#include "core/base/error.h"
#include "core/base/sizes.h"

typedef enum { TS_UNCOMPRESSED, TS_GZIP, TS_LZF } ts_compression;

typedef struct {
    ts_compression compression;
    int shuffle; /* the element width if bytes were grouped by significance before compression, else 0 */
} ts_codec;

/* Restores a chunk of exactly `size` bytes. `work` has room for another `size`. */
ts_status ts_codec_inflate(ts_codec codec, const void *packed, int64_t packed_size, void *chunk, int64_t size,
                           void *work, ts_error *error);

/* Shuffles and gzips chunks of one size. Starts zeroed. */
typedef struct {
    struct libdeflate_compressor *compressor;
    void *work;
    int64_t size;  /* of a chunk */
    int64_t bound; /* of a compressed chunk */
    int width;
} ts_deflater;

enum { TS_GZIP_LEVEL = 1 };

ts_status ts_deflater_init(ts_deflater *deflater, int64_t size, int width, ts_error *error);

/* Writes at most deflater->bound bytes, and returns how many. */
int64_t ts_deflate(ts_deflater *deflater, const void *chunk, void *packed);

void ts_deflater_free(ts_deflater *deflater);

/* zlib's CRC-32 of `crc`'s bytes followed by these; 0 is that of no bytes. */
uint32_t ts_crc32(uint32_t crc, const void *bytes, int64_t size);

/* The CRC-32 of two runs of bytes, one after the other. */
uint32_t ts_crc32_join(uint32_t first, uint32_t second, int64_t second_size);
