#include "core/batch/codec.h"

#include "core/base/isa.h"

#include <endian.h>
#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <lzf.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

#ifdef __SSE2__
#include <emmintrin.h>

/* Regroups 16 elements. Interleaving the halves of their bytes rotates each byte's index left by one bit, so a few
 * rounds of it swap the bits that count elements with those that count bytes. */
TS_SPECIALISED void regroup_vectors(uint8_t *to, const uint8_t *from, int64_t first, int64_t count, int64_t width,
                                    bool undo)
{
    __m128i bytes[8];
    __m128i mixed[8];
#pragma GCC unroll 8
    for (int64_t i = 0; i < width; i++)
        bytes[i] = _mm_loadu_si128((const void *)(from + (undo ? i * count + first : first * width + 16 * i)));
    const int rounds = undo ? ts_bit_length((uint64_t)width) - 1 : 4;
#pragma GCC unroll 4
    for (int round = 0; round < rounds; round++) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < width / 2; i++) {
            mixed[2 * i] = _mm_unpacklo_epi8(bytes[i], bytes[i + width / 2]);
            mixed[2 * i + 1] = _mm_unpackhi_epi8(bytes[i], bytes[i + width / 2]);
        }
#pragma GCC unroll 8
        for (int64_t i = 0; i < width; i++)
            bytes[i] = mixed[i];
    }
#pragma GCC unroll 8
    for (int64_t i = 0; i < width; i++)
        _mm_storeu_si128((void *)(to + (undo ? first * width + 16 * i : i * count + first)), bytes[i]);
}
#endif

TS_SPECIALISED void regroup(uint8_t *restrict to, const uint8_t *restrict from, int64_t count, int width, bool undo)
{
    int64_t done = 0;
#ifdef __SSE2__
    for (; (width == 2 || width == 4 || width == 8) && done + 16 <= count; done += 16)
        regroup_vectors(to, from, done, count, width, undo);
#endif
    for (int64_t i = done; i < count; i++)
        for (int byte = 0; byte < width; byte++)
            to[undo ? i * width + byte : byte * count + i] = from[undo ? byte * count + i : i * width + byte];
}

TS_SPECIALISED void shuffle(void *to, const void *from, int64_t size, int width, bool undo)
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

/* libdeflate inflates faster than ISA-L, and ISA-L deflates faster. */
static int64_t inflate_gzip(const void *packed, size_t packed_size, void *to, size_t room)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    size_t size = 0;
    const enum libdeflate_result result =
        decompressor ? libdeflate_zlib_decompress(decompressor, packed, packed_size, to, room, &size)
                     : LIBDEFLATE_BAD_DATA;
    libdeflate_free_decompressor(decompressor);
    if (result == LIBDEFLATE_SUCCESS)
        return (int64_t)size;
    return result == LIBDEFLATE_INSUFFICIENT_SPACE ? TS_NEEDS_ROOM : TS_UNDECODABLE;
}

int64_t ts_decompress(ts_compression compression, const void *packed, int64_t packed_size, void *to, int64_t room)
{
    if (compression == TS_GZIP)
        return inflate_gzip(packed, (size_t)packed_size, to, (size_t)room);
    if (compression == TS_ZSTD) {
        const size_t size = ZSTD_decompress(to, (size_t)room, packed, (size_t)packed_size);
        if (!ZSTD_isError(size))
            return (int64_t)size;
        return ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall ? TS_NEEDS_ROOM : TS_UNDECODABLE;
    }
    if (compression == TS_LZF) {
        const unsigned size = lzf_decompress(packed, (unsigned)packed_size, to, (unsigned)room);
        if (size > 0)
            return size;
        return errno == E2BIG ? TS_NEEDS_ROOM : TS_UNDECODABLE;
    }
    if (packed_size > room)
        return TS_NEEDS_ROOM;
    memcpy(to, packed, (size_t)packed_size);
    return packed_size;
}

int64_t ts_zstd_size(const void *packed, int64_t packed_size)
{
    const unsigned long long size = ZSTD_getFrameContentSize(packed, (size_t)packed_size);
    return size > INT64_MAX ? 0 : (int64_t)size;
}

ts_status ts_codec_inflate(ts_codec codec, const void *packed, int64_t packed_size, void *chunk, int64_t size,
                           void *scratch, ts_error *error)
{
    void *inflated = codec.shuffle > 1 ? scratch : chunk;
    if (ts_decompress(codec.compression, packed, packed_size, inflated, size) != size)
        return ts_fail(error, "the chunk is damaged and does not inflate");
    if (codec.shuffle > 1)
        shuffle(chunk, inflated, size, codec.shuffle, true);
    return TS_OK;
}

enum { SHORTEST_STORED = 4096 }; /* a shorter plane has too few bytes to judge it by */

typedef struct {
    struct isal_zstream stream;
    _Alignas(TS_LINE) uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
    uint8_t shuffled[];
} workspace;

ts_status ts_deflater_init(ts_deflater *deflater, int64_t size, int width, ts_error *error)
{
    /* What does not shrink is stored, with a few bytes more for each plane and each 64 KiB. */
    *deflater = (ts_deflater){.size = size, .bound = size + size / 256 + 1024, .width = width};
    return ts_buffer_resize(&deflater->work, (int64_t)sizeof(workspace) + size, 1, error);
}

/* Whether two of the bytes are less than half again as likely to be equal as random ones, which leaves a Huffman code
 * under a tenth to gain. Looks at a sample. */
static bool is_flat(const uint8_t *bytes, int64_t size)
{
    enum { STRIDE = 13 };
    const int64_t sample = ts_min(size, 64 * TS_KIB) / STRIDE;
    const int64_t too_many = sample * sample / 2 / 256 * 3 / 2;
    int32_t counts[256] = {0};
    int64_t equal_pairs = 0;
    for (int64_t i = 0; i < sample && equal_pairs < too_many; i++)
        equal_pairs += counts[bytes[i * STRIDE]]++;
    return equal_pairs < too_many;
}

/* Whether one in 16 of the five-byte strings have occurred before. Those that start with a few chosen values stand for
 * all, since a string and its repeats start alike. */
static bool has_repeats(const uint8_t *bytes, int64_t size)
{
    enum { LENGTH = 5, CHOSEN = 4, SLOT_BITS = 10 };
    uint64_t earlier[1 << SLOT_BITS] = {0};
    const uint8_t *end = bytes + size - sizeof *earlier;
    int64_t strings = 0;
    int64_t repeats = 0;
    for (int i = 0; i < CHOSEN; i++) {
        const int value = 25 + 47 * i;
        for (const uint8_t *at = bytes; (at = memchr(at, value, (size_t)(end - at))); at++, strings++) {
            uint64_t string;
            memcpy(&string, at, sizeof string);
            string = be64toh(string) >> (64 - 8 * LENGTH);
            uint64_t *slot = earlier + (string * 0x9e3779b97f4a7c15U >> (64 - SLOT_BITS));
            repeats += *slot == string;
            *slot = string;
        }
    }
    return 16 * repeats >= strings;
}

/* The low bytes of floats, hashes and scattered ids are noise, on which deflate is slowest and gains next to nothing.
 */
static bool is_noise(const uint8_t *plane, int64_t size)
{
    return size >= SHORTEST_STORED && is_flat(plane, size) && !has_repeats(plane, size);
}

static uint8_t *store_blocks(const uint8_t *from, int64_t size, bool last, uint8_t *to)
{
    for (int64_t done = 0, length; done < size; done += length) {
        length = ts_min(size - done, UINT16_MAX);
        const uint16_t lengths[] = {htole16((uint16_t)length), htole16((uint16_t)~length)};
        *to = last && done + length == size;
        to = mempcpy(mempcpy(to + 1, lengths, sizeof lengths), from + done, (size_t)length);
    }
    return to;
}

/* Ends on a whole byte, so that other blocks can follow. NULL if ISA-L fails. */
static uint8_t *deflate_blocks(workspace *compressor, const uint8_t *from, int64_t size, bool last, uint8_t *to,
                               const uint8_t *end)
{
    if (size == 0)
        return to;
    struct isal_zstream *stream = &compressor->stream;
    isal_deflate_stateless_init(stream);
    stream->level = TS_GZIP_LEVEL;
    stream->level_buf = compressor->tables;
    stream->level_buf_size = sizeof compressor->tables;
    stream->flush = last ? NO_FLUSH : FULL_FLUSH;
    stream->end_of_stream = last;
    stream->next_in = (uint8_t *)from;
    stream->avail_in = (uint32_t)size;
    stream->next_out = to;
    stream->avail_out = (uint32_t)(end - to);
    const int result = isal_deflate_stateless(stream);
    ts_isa_clear_upper_halves();
    return result == COMP_OK ? stream->next_out : NULL;
}

static int64_t fail_to_deflate(ts_error *error)
{
    ts_error_set(error, TS_FAILED, "ISA-L cannot deflate a chunk");
    return -1;
}

int64_t ts_deflate(ts_deflater *deflater, const void *chunk, void *packed, ts_error *error)
{
    static const uint8_t zlib_header[] = {0x78, 0x01};
    workspace *compressor = deflater->work.data;
    const int64_t size = deflater->size;
    const uint8_t *bytes = chunk;
    if (deflater->width > 1) {
        shuffle(compressor->shuffled, chunk, size, deflater->width, false);
        bytes = compressor->shuffled;
    }
    const uint8_t *end = (uint8_t *)packed + deflater->bound;
    uint8_t *to = mempcpy(packed, zlib_header, sizeof zlib_header);
    int64_t done = 0;
    for (int64_t at = 0, plane = size / deflater->width; at < size; at += plane) {
        if (!is_noise(bytes + at, plane))
            continue;
        to = deflate_blocks(compressor, bytes + done, at - done, false, to, end);
        if (!to)
            return fail_to_deflate(error);
        done = at + plane;
        to = store_blocks(bytes + at, plane, done == size, to);
    }
    to = deflate_blocks(compressor, bytes + done, size - done, true, to, end);
    if (!to)
        return fail_to_deflate(error);
    const uint32_t checksum = htobe32(isal_adler32(1, bytes, (uint64_t)size));
    ts_isa_clear_upper_halves();
    return (uint8_t *)mempcpy(to, &checksum, sizeof checksum) - (uint8_t *)packed;
}

void ts_deflater_free(ts_deflater *deflater)
{
    ts_buffer_free(&deflater->work);
    *deflater = (ts_deflater){0};
}
