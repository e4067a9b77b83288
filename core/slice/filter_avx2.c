#include "core/slice/filter_kernels.h"

#include <immintrin.h>

static __m256i load(const void *from, int64_t vector)
{
    return _mm256_loadu_si256((const __m256i *)from + vector);
}

static bool mark_4(const ts_range_test *range, const void *coordinates, int64_t words, uint64_t *marks)
{
    if (ts_range_is_strided(range))
        return ts_mark_generic_4(range, coordinates, words, marks, true);
    const __m256i first = _mm256_set1_epi32((int32_t)range->first);
    const __m256i count = _mm256_set1_epi32((int32_t)range->count);
    const __m256i last = _mm256_set1_epi32((int32_t)range->last);
    __m256i signs = _mm256_setzero_si256();
    for (int64_t word = 0; word < words; word++) {
        uint64_t kept = 0;
#pragma GCC unroll 8
        for (int part = 0; part < 8; part++) {
            const __m256i coordinate = load(coordinates, 8 * word + part);
            const __m256i place = _mm256_sub_epi32(coordinate, first);
            const __m256i inside = _mm256_andnot_si256(place, _mm256_sub_epi32(place, count));
            kept |= (uint64_t)_mm256_movemask_ps(_mm256_castsi256_ps(inside)) << 8 * part;
            signs |= coordinate | _mm256_sub_epi32(last, coordinate);
        }
        marks[word] &= kept;
    }
    return _mm256_movemask_ps(_mm256_castsi256_ps(signs)) == 0;
}

static bool mark_8(const ts_range_test *range, const void *coordinates, int64_t words, uint64_t *marks)
{
    if (ts_range_is_strided(range))
        return ts_mark_generic_8(range, coordinates, words, marks, true);
    const __m256i first = _mm256_set1_epi64x((int64_t)range->first);
    const __m256i count = _mm256_set1_epi64x((int64_t)range->count);
    const __m256i last = _mm256_set1_epi64x((int64_t)range->last);
    __m256i signs = _mm256_setzero_si256();
    for (int64_t word = 0; word < words; word++) {
        uint64_t kept = 0;
#pragma GCC unroll 16
        for (int part = 0; part < 16; part++) {
            const __m256i coordinate = load(coordinates, 16 * word + part);
            const __m256i place = _mm256_sub_epi64(coordinate, first);
            const __m256i inside = _mm256_andnot_si256(place, _mm256_sub_epi64(place, count));
            kept |= (uint64_t)_mm256_movemask_pd(_mm256_castsi256_pd(inside)) << 4 * part;
            signs |= coordinate | _mm256_sub_epi64(last, coordinate);
        }
        marks[word] &= kept;
    }
    return _mm256_movemask_pd(_mm256_castsi256_pd(signs)) == 0;
}

/* For each mask of `lanes` bits, the bytes that number its set lanes, or both halves of each. A table is used because
 * pext, which would give the same, takes hundreds of cycles before Zen 3. */
TS_SPECIALISED void list_lanes(uint64_t *orders, int lanes)
{
    orders[0] = 0;
    for (unsigned mask = 1; mask < 1U << lanes; mask++) {
        const uint64_t lowest = (uint64_t)__builtin_ctz(mask);
        const uint64_t rest = orders[mask & (mask - 1)];
        orders[mask] = lanes == 8 ? rest << 8 | lowest : rest << 16 | (0x0202 * lowest + 0x0100);
    }
}

/* Stores a whole vector that begins with the lanes in `order`. It never reaches past the one that was loaded. */
TS_SPECIALISED void pack_vector(char *to, const char *from, __m128i order, uint64_t shift, int width)
{
    if (width == 1) {
        _mm_storel_epi64((__m128i *)to, _mm_shuffle_epi8(_mm_loadl_epi64((const __m128i *)from), order));
    } else if (width == 2) {
        const __m128i low = _mm_add_epi8(order, order);
        const __m128i both = _mm_unpacklo_epi8(low, _mm_add_epi8(low, _mm_set1_epi8(1)));
        _mm_storeu_si128((__m128i *)to, _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)from), both));
    } else {
        const __m256i shifted = width == 4 ? _mm256_sub_epi32(load(from, 0), _mm256_set1_epi32((int32_t)shift))
                                           : _mm256_sub_epi64(load(from, 0), _mm256_set1_epi64x((int64_t)shift));
        _mm256_storeu_si256((__m256i *)to, _mm256_permutevar8x32_epi32(shifted, _mm256_cvtepu8_epi32(order)));
    }
}

TS_SPECIALISED void pack(char *to, const char *from, const uint64_t *marks, int64_t words, uint64_t shift, int width)
{
    const int lanes = width == 8 ? 4 : 8;
    const int parts = 64 / lanes;
    uint64_t orders[256];
    list_lanes(orders, lanes);
    for (int64_t word = 0; word < words; word++) {
        uint64_t left = marks[word];
#pragma GCC unroll 16
        for (int part = 0; part < parts; part++, left >>= lanes, from += lanes * width) {
            const uint64_t mask = left & ((1U << lanes) - 1);
            pack_vector(to, from, _mm_loadl_epi64((const __m128i *)(orders + mask)), shift, width);
            to += _mm_popcnt_u64(mask) * width;
        }
    }
}

void ts_pack_1_avx2(void *to, const void *from, const uint64_t *marks, int64_t words, uint64_t shift)
{
    pack(to, from, marks, words, shift, 1);
}

void ts_pack_2_avx2(void *to, const void *from, const uint64_t *marks, int64_t words, uint64_t shift)
{
    pack(to, from, marks, words, shift, 2);
}

static void pack_4(void *to, const void *from, const uint64_t *marks, int64_t words, uint64_t shift)
{
    pack(to, from, marks, words, shift, 4);
}

static void pack_8(void *to, const void *from, const uint64_t *marks, int64_t words, uint64_t shift)
{
    pack(to, from, marks, words, shift, 8);
}

const ts_filter_kernels ts_filter_avx2 = {
    mark_4, mark_8, {ts_pack_1_avx2, ts_pack_2_avx2, pack_4, pack_8}, ts_count_generic, ts_offsets_generic};
