#include "core/batch/codec.h"

#include "check.h"
#include "core/algo/random.h"

#include <lzf.h>
#include <stdlib.h>
#include <zlib.h>

enum { ELEMENTS = 301, WIDEST = 16, MOST = ELEMENTS * WIDEST };

static void fill(uint8_t *bytes, int size)
{
    ts_random random = ts_random_at(1, 0, (uint64_t)size);
    for (int i = 0; i < size; i++)
        bytes[i] = (uint8_t)ts_random_below(&random, 3);
}

static int64_t deflate_chunk(const uint8_t *chunk, int size, int width, uint8_t *packed)
{
    ts_deflater deflater;
    ts_error error;
    TS_ASSERT_OK(ts_deflater_init(&deflater, size, width, &error), error);
    CU_ASSERT_FATAL(deflater.bound <= 2 * (int64_t)MOST);
    const int64_t packed_size = ts_deflate(&deflater, chunk, packed, &error);
    ts_deflater_free(&deflater);
    return packed_size;
}

TS_TEST(codec, zlib_reads_what_is_deflated_and_finds_it_shuffled)
{
    for (int width = 1; width <= WIDEST; width++) {
        const int size = ELEMENTS * width;
        uint8_t chunk[MOST];
        uint8_t packed[2 * MOST];
        uint8_t shuffled[MOST];
        fill(chunk, size);
        uLongf length = sizeof shuffled;
        CU_ASSERT_FATAL(uncompress(shuffled, &length, packed, (uLong)deflate_chunk(chunk, size, width, packed)) ==
                        Z_OK);
        CU_ASSERT_FATAL(length == (uLongf)size);
        for (int i = 0; i < size; i++)
            CU_ASSERT_FATAL(shuffled[i % width * ELEMENTS + i / width] == chunk[i]);
    }
}

TS_TEST(codec, inflating_undoes_deflating_at_every_width)
{
    for (int width = 1; width <= WIDEST; width++) {
        const int size = ELEMENTS * width;
        uint8_t chunk[MOST];
        uint8_t packed[2 * MOST];
        uint8_t back[MOST];
        uint8_t work[MOST];
        ts_error error;
        fill(chunk, size);
        const int64_t packed_size = deflate_chunk(chunk, size, width, packed);
        TS_ASSERT_OK(ts_codec_inflate((ts_codec){TS_GZIP, width}, packed, packed_size, back, size, work, &error),
                     error);
        CU_ASSERT(memcmp(back, chunk, (size_t)size) == 0);
    }
}

TS_TEST(codec, noise_stays_within_the_bound)
{
    enum { SIZE = 1 << 20 };
    static uint8_t noise[SIZE];
    static uint8_t packed[2 * SIZE];
    static uint8_t back[SIZE];
    ts_random random = ts_random_at(1, 0, 0);
    for (int i = 0; i < SIZE; i++)
        noise[i] = (uint8_t)ts_random_below(&random, 256);
    for (int size = 1; size <= SIZE; size *= 4) {
        ts_deflater deflater;
        ts_error error;
        TS_ASSERT_OK(ts_deflater_init(&deflater, size, 1, &error), error);
        const int64_t packed_size = ts_deflate(&deflater, noise, packed, &error);
        CU_ASSERT(packed_size <= deflater.bound);
        CU_ASSERT(ts_decompress(TS_GZIP, packed, packed_size, back, SIZE) == size);
        CU_ASSERT(memcmp(back, noise, (size_t)size) == 0);
        ts_deflater_free(&deflater);
    }
}

enum { NOISE, ZEROS, ONES, SIX_BITS, REPEATED_NOISE, COUNTER, KINDS };

static void fill_plane(uint8_t *plane, int64_t length, int64_t kind, ts_random *random)
{
    for (int64_t i = 0; i < length; i++) {
        const uint8_t noise = (uint8_t)ts_random_bits(random);
        const uint8_t of_kind[] = {noise, 0, 255, noise % 64, i < 1500 ? noise : plane[i - 1500], (uint8_t)i};
        plane[i] = of_kind[kind];
    }
}

TS_TEST(codec, planes_of_noise_are_stored_and_all_others_shrink)
{
    const int64_t lengths[] = {4096, 5001, 16384, 65535, 65536, 140000};
    for (uint64_t seed = 0; seed < 120; seed++) {
        ts_random random = ts_random_at(seed, 0, 0);
        const int width = 1 + (int)ts_random_below(&random, 8);
        const int64_t length = lengths[seed % 6];
        const int64_t size = width * length;
        ts_deflater deflater;
        ts_error error;
        TS_ASSERT_OK(ts_deflater_init(&deflater, size, width, &error), error);
        uint8_t *planes = malloc((size_t)(2 * size + deflater.bound));
        uint8_t *chunk = planes + size;
        uint8_t *packed = chunk + size;
        int64_t kinds[8];
        for (int byte = 0; byte < width; byte++) {
            kinds[byte] = ts_random_below(&random, 3) ? ts_random_below(&random, KINDS) : NOISE;
            fill_plane(planes + byte * length, length, kinds[byte], &random);
            for (int64_t i = 0; i < length; i++)
                chunk[i * width + byte] = planes[byte * length + i];
        }
        const int64_t packed_size = ts_deflate(&deflater, chunk, packed, &error);
        uLongf inflated = (uLongf)size;
        CU_ASSERT(uncompress(chunk, &inflated, packed, (uLong)packed_size) == Z_OK && inflated == (uLongf)size);
        CU_ASSERT(memcmp(chunk, planes, (size_t)size) == 0 && packed_size <= deflater.bound);
        for (int byte = 0; byte < width; byte++)
            CU_ASSERT_EQUAL(memmem(packed, (size_t)packed_size, planes + byte * length, 4096) != NULL,
                            kinds[byte] == NOISE);
        free(planes);
        ts_deflater_free(&deflater);
    }
}

TS_TEST(codec, no_damaged_byte_of_gzip_gives_other_data)
{
    uint8_t chunk[ELEMENTS];
    uint8_t packed[2 * MOST];
    uint8_t back[ELEMENTS];
    uint8_t work[ELEMENTS];
    ts_error error;
    fill(chunk, ELEMENTS);
    const int64_t size = deflate_chunk(chunk, ELEMENTS, 1, packed);
    for (int64_t i = 0; i < size; i++) {
        packed[i] ^= 0x10;
        CU_ASSERT(ts_codec_inflate((ts_codec){TS_GZIP, 0}, packed, size, back, ELEMENTS, work, &error) == TS_FAILED ||
                  memcmp(back, chunk, ELEMENTS) == 0);
        packed[i] ^= 0x10;
        TS_ASSERT_FAILS(ts_codec_inflate((ts_codec){TS_GZIP, 0}, packed, i, back, ELEMENTS, work, &error), error,
                        "damaged");
    }
}

TS_TEST(codec, a_chunk_of_another_size_is_damaged)
{
    uint8_t chunk[ELEMENTS];
    uint8_t packed[3][2 * MOST];
    uint8_t back[ELEMENTS + 1];
    uint8_t work[ELEMENTS + 1];
    ts_error error;
    fill(chunk, ELEMENTS);
    memcpy(packed[TS_UNCOMPRESSED], chunk, ELEMENTS);
    const int64_t sizes[] = {[TS_UNCOMPRESSED] = ELEMENTS,
                             [TS_GZIP] = deflate_chunk(chunk, ELEMENTS, 1, packed[TS_GZIP]),
                             [TS_LZF] = lzf_compress(chunk, ELEMENTS, packed[TS_LZF], MOST)};
    for (int kind = 0; kind < TS_COUNT(sizes); kind++) {
        const ts_codec codec = {(ts_compression)kind, 0};
        TS_ASSERT_OK(ts_codec_inflate(codec, packed[kind], sizes[kind], back, ELEMENTS, work, &error), error);
        CU_ASSERT(memcmp(back, chunk, ELEMENTS) == 0);
        for (int size = ELEMENTS - 1; size <= ELEMENTS + 1; size += 2)
            TS_ASSERT_FAILS(ts_codec_inflate(codec, packed[kind], sizes[kind], back, size, work, &error), error,
                            "damaged");
    }
}
