#include "core/batch/codec.h"

#include "core/base/memory.h"

#include <libdeflate.h>
#include <lzf.h>
#include <stdlib.h>
#include <string.h>

/* Inlined with a constant width, these loops become vector unpacks. */
TS_SPECIALISED void regroup(uint8_t *restrict to, const uint8_t *restrict from, int64_t count, int width, bool undo)
{
    if (undo)
        for (int64_t i = 0; i < count; i++)
            for (int byte = 0; byte < width; byte++)
                to[i * width + byte] = from[byte * count + i];
    else
        for (int64_t i = 0; i < count; i++)
            for (int byte = 0; byte < width; byte++)
                to[byte * count + i] = from[i * width + byte];
}

static void shuffle(void *to, const void *from, int64_t size, int width, bool undo)
{
    if (width == 2)
        regroup(to, from, size / 2, 2, undo);
    else if (width == 4)
        regroup(to, from, size / 4, 4, undo);
    else if (width == 8)
        regroup(to, from, size / 8, 8, undo);
    else
        regroup(to, from, size / width, width, undo);
}

ts_status ts_codec_inflate(ts_codec codec, const void *packed, int64_t packed_size, void *chunk, int64_t size,
                           void *scratch, ts_error *error)
{
    void *inflated = codec.shuffle > 1 ? scratch : chunk;
    bool whole;
    if (codec.compression == TS_GZIP) {
        struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
        if (!decompressor)
            return ts_fail(error, "out of memory: cannot allocate a decompressor");
        whole = libdeflate_zlib_decompress(decompressor, packed, (size_t)packed_size, inflated, (size_t)size, NULL) ==
                LIBDEFLATE_SUCCESS;
        libdeflate_free_decompressor(decompressor);
    } else if (codec.compression == TS_LZF) {
        whole = lzf_decompress(packed, (unsigned)packed_size, inflated, (unsigned)size) == size;
    } else {
        whole = packed_size == size;
        if (whole)
            memcpy(inflated, packed, (size_t)size);
    }
    if (!whole)
        return ts_fail(error, "the chunk is damaged and does not inflate");
    if (codec.shuffle > 1)
        shuffle(chunk, inflated, size, codec.shuffle, true);
    return TS_OK;
}

ts_status ts_deflater_init(ts_deflater *deflater, int64_t size, int width, ts_error *error)
{
    *deflater = (ts_deflater){.compressor = libdeflate_alloc_compressor(TS_GZIP_LEVEL), .size = size, .width = width};
    if (!deflater->compressor)
        return ts_fail(error, "out of memory: cannot allocate a compressor");
    deflater->bound = (int64_t)libdeflate_zlib_compress_bound(deflater->compressor, (size_t)size);
    deflater->work = ts_allocate(size, 1, error);
    return deflater->work ? TS_OK : TS_FAILED;
}

int64_t ts_deflate(ts_deflater *deflater, const void *chunk, void *packed)
{
    if (deflater->width > 1) {
        shuffle(deflater->work, chunk, deflater->size, deflater->width, false);
        chunk = deflater->work;
    }
    return (int64_t)libdeflate_zlib_compress(deflater->compressor, chunk, (size_t)deflater->size, packed,
                                             (size_t)deflater->bound);
}

void ts_deflater_free(ts_deflater *deflater)
{
    libdeflate_free_compressor(deflater->compressor);
    free(deflater->work);
    *deflater = (ts_deflater){0};
}
