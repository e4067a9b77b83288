#include "core/base/avx512.h"
#include "core/slice/filter_kernels.h"

static __m512i load(const void *from, int64_t vector)
{
    return _mm512_loadu_si512((const char *)from + 64 * vector);
}

static bool mark_4(const ts_range_test *range, const void *coordinates, int64_t words, uint64_t *marks)
{
    const __m512i first = _mm512_set1_epi32((int32_t)range->first);
    const __m512i inverse = _mm512_set1_epi32((int32_t)range->inverse);
    const __m512i rotation = _mm512_set1_epi32(range->rotation);
    const __m512i count = _mm512_set1_epi32((int32_t)range->count);
    const __m512i length = _mm512_set1_epi32((int32_t)(range->last + 1));
    __m512i highest = _mm512_setzero_si512();
    for (int64_t word = 0; word < words; word++) {
        uint64_t kept = 0;
#pragma GCC unroll 4
        for (int part = 0; part < 4; part++) {
            const __m512i coordinate = load(coordinates, 4 * word + part);
            const __m512i place =
                _mm512_rorv_epi32(_mm512_mullo_epi32(_mm512_sub_epi32(coordinate, first), inverse), rotation);
            kept |= (uint64_t)_mm512_cmplt_epu32_mask(place, count) << 16 * part;
            highest = _mm512_max_epu32(highest, coordinate);
        }
        marks[word] &= kept;
    }
    return words == 0 || _mm512_cmplt_epu32_mask(highest, length) == 0xffff;
}

static bool mark_8(const ts_range_test *range, const void *coordinates, int64_t words, uint64_t *marks)
{
    const __m512i first = _mm512_set1_epi64((int64_t)range->first);
    const __m512i inverse = _mm512_set1_epi64((int64_t)range->inverse);
    const __m512i rotation = _mm512_set1_epi64(range->rotation);
    const __m512i count = _mm512_set1_epi64((int64_t)range->count);
    const __m512i length = _mm512_set1_epi64((int64_t)(range->last + 1));
    __m512i highest = _mm512_setzero_si512();
    for (int64_t word = 0; word < words; word++) {
        uint64_t kept = 0;
#pragma GCC unroll 8
        for (int part = 0; part < 8; part++) {
            const __m512i coordinate = load(coordinates, 8 * word + part);
            const __m512i place =
                _mm512_rorv_epi64(_mm512_mullo_epi64(_mm512_sub_epi64(coordinate, first), inverse), rotation);
            kept |= (uint64_t)_mm512_cmplt_epu64_mask(place, count) << 8 * part;
            highest = _mm512_max_epu64(highest, coordinate);
        }
        marks[word] &= kept;
    }
    return words == 0 || _mm512_cmplt_epu64_mask(highest, length) == 0xff;
}

/* These compress within a register and store all of it, since Zen 4 compresses to memory in microcode. They merge
 * into the source, since the zeroing form there waits for its destination. */
static void pack_4(void *to, const void *from, const uint64_t *marks, int64_t words, uint64_t shift)
{
    const __m512i first = _mm512_set1_epi32((int32_t)shift);
    uint32_t *next = to;
    for (int64_t word = 0; word < words; word++) {
        uint64_t left = marks[word];
#pragma GCC unroll 4
        for (int part = 0; part < 4; part++, left >>= 16) {
            const __m512i shifted = _mm512_sub_epi32(load(from, 4 * word + part), first);
            _mm512_storeu_si512(next, _mm512_mask_compress_epi32(shifted, (__mmask16)left, shifted));
            next += __builtin_popcountll(left & 0xffff);
        }
    }
}

static void pack_8(void *to, const void *from, const uint64_t *marks, int64_t words, uint64_t shift)
{
    const __m512i first = _mm512_set1_epi64((int64_t)shift);
    uint64_t *next = to;
    for (int64_t word = 0; word < words; word++) {
        uint64_t left = marks[word];
#pragma GCC unroll 8
        for (int part = 0; part < 8; part++, left >>= 8) {
            const __m512i shifted = _mm512_sub_epi64(load(from, 8 * word + part), first);
            _mm512_storeu_si512(next, _mm512_mask_compress_epi64(shifted, (__mmask8)left, shifted));
            next += __builtin_popcountll(left & 0xff);
        }
    }
}

const ts_filter_kernels ts_filter_avx512 = {
    mark_4, mark_8, {ts_pack_1_avx2, ts_pack_2_avx2, pack_4, pack_8}, ts_count_generic, ts_offsets_generic};
