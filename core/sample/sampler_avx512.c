#include "core/base/avx512.h"

#include <stdbool.h>
#include <stdint.h>

enum { LANES = 16 };

typedef uint32_t lanes __attribute__((vector_size(64)));
typedef uint64_t pairs __attribute__((vector_size(64)));

static inline pairs multiply(pairs a, pairs b)
{
    return (pairs)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}

static inline lanes high_halves(pairs even, pairs odd)
{
    return (lanes)_mm512_mask_shuffle_epi32((__m512i)odd, 0x5555, (__m512i)even, _MM_PERM_DDBB);
}

static inline lanes min_lanes(lanes a, lanes b)
{
    return (lanes)_mm512_min_epu32((__m512i)a, (__m512i)b);
}

static inline bool any_below(lanes a, lanes bound)
{
    return _mm512_mask_cmplt_epu32_mask(0x5555, (__m512i)a, (__m512i)bound) != 0;
}

static inline uint32_t pairs_below(pairs a, pairs bound)
{
    return _mm512_cmplt_epu64_mask((__m512i)a, (__m512i)bound);
}

static inline lanes skip(lanes a, lanes gap)
{
    return (lanes)_mm512_mask_add_epi32((__m512i)a, _mm512_cmpge_epu32_mask((__m512i)a, (__m512i)gap), (__m512i)a,
                                        _mm512_set1_epi32(1));
}

static inline pairs skip_length(pairs a, pairs start, pairs by)
{
    return (pairs)_mm512_mask_add_epi64((__m512i)a, _mm512_cmpge_epu64_mask((__m512i)a, (__m512i)start), (__m512i)a,
                                        (__m512i)by);
}

static inline uint64_t count_up_to(const uint64_t *starts, uint64_t point)
{
    return (uint64_t)__builtin_popcountll(
        _mm512_cmpge_epu64_mask((__m512i)((pairs){0} + point), _mm512_loadu_si512(starts)));
}

static inline lanes replace(lanes a, lanes old, lanes with)
{
    return (lanes)_mm512_mask_mov_epi32((__m512i)a, _mm512_cmpeq_epi32_mask((__m512i)a, (__m512i)old), (__m512i)with);
}

static inline void zip(pairs a, pairs b, pairs both[2])
{
    both[0] = (pairs)_mm512_unpacklo_epi64((__m512i)a, (__m512i)b);
    both[1] = (pairs)_mm512_unpackhi_epi64((__m512i)a, (__m512i)b);
}

static inline lanes load_quads(const int32_t *const *rows)
{
    const __m256i low = _mm256_loadu2_m128i((const __m128i *)rows[4], (const __m128i *)rows[0]);
    const __m256i high = _mm256_loadu2_m128i((const __m128i *)rows[12], (const __m128i *)rows[8]);
    return (lanes)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

/* Dealing the two halves of a square into each other, four times over, transposes it. */
static inline void transpose(const lanes *from, lanes *to)
{
    const lanes low = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23}, high = low + 8;
    lanes stage[3][LANES];
#pragma GCC unroll 4
    for (int round = 0; round < 4; round++) {
        const lanes *before = round == 0 ? from : stage[round - 1];
        lanes *after = round == 3 ? to : stage[round];
#pragma GCC unroll 8
        for (int i = 0; i < LANES; i += 2) {
            const __m512i upper = (__m512i)before[i / 2], lower = (__m512i)before[i / 2 + LANES / 2];
            after[i] = (lanes)_mm512_permutex2var_epi32(upper, (__m512i)low, lower);
            after[i + 1] = (lanes)_mm512_permutex2var_epi32(upper, (__m512i)high, lower);
        }
    }
}

static inline void store_first(uint32_t *to, lanes a, uint32_t count)
{
    _mm512_mask_storeu_epi32(to, (__mmask16)((1U << count) - 1), (__m512i)a);
}

#include "core/sample/lanes.h"

const ts_sample_kernel ts_sample_avx512 = {draw_in_lanes, draw_weighted_in_lanes, pick_single, .check_from = 40,
                                           .one_by_one_from = TS_TILE};
