#include <immintrin.h>
#include <stdbool.h>
#include <stdint.h>

enum { LANES = 8 };

typedef uint32_t lanes __attribute__((vector_size(32)));
typedef uint64_t pairs __attribute__((vector_size(32)));

static inline pairs multiply(pairs a, pairs b)
{
    return (pairs)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}

static inline lanes high_halves(pairs even, pairs odd)
{
    return (lanes)_mm256_blend_epi32((__m256i)(even >> 32), (__m256i)odd, 0xaa);
}

static inline lanes min_lanes(lanes a, lanes b)
{
    return (lanes)_mm256_min_epu32((__m256i)a, (__m256i)b);
}

static inline bool any_below(lanes a, lanes bound)
{
    return (_mm256_movemask_ps((__m256)(a >= bound)) & 0x55) != 0x55;
}

static inline uint32_t pairs_below(pairs a, pairs bound)
{
    return (uint32_t)_mm256_movemask_pd((__m256d)(a - bound));
}

static inline lanes skip(lanes a, lanes gap)
{
    return a - (lanes)_mm256_cmpgt_epi32((__m256i)a, (__m256i)(gap - 1));
}

static inline pairs skip_length(pairs a, pairs start, pairs by)
{
    return a + (by & ~(pairs)_mm256_cmpgt_epi64((__m256i)start, (__m256i)a));
}

static inline uint64_t count_up_to(const uint64_t *starts, uint64_t point)
{
    const __m256i low = _mm256_loadu_si256((const __m256i *)starts),
                  high = _mm256_loadu_si256((const __m256i *)starts + 1);
    const lanes above = high_halves(point - (pairs)low, point - (pairs)high);
    return 8 - (uint64_t)__builtin_popcount((unsigned)_mm256_movemask_ps((__m256)above));
}

static inline lanes replace(lanes a, lanes old, lanes with)
{
    return (lanes)_mm256_blendv_ps((__m256)a, (__m256)with, (__m256)(a == old));
}

static inline void zip(pairs a, pairs b, pairs both[2])
{
    both[0] = (pairs)_mm256_unpacklo_epi64((__m256i)a, (__m256i)b);
    both[1] = (pairs)_mm256_unpackhi_epi64((__m256i)a, (__m256i)b);
}

static inline lanes load_quads(const int32_t *const *rows)
{
    return (lanes)_mm256_loadu2_m128i((const __m128i *)rows[4], (const __m128i *)rows[0]);
}

/* Transposes each quarter of the square, then swaps the two off the diagonal. */
static inline void transpose(const lanes *from, lanes *to)
{
    pairs quarters[LANES];
#pragma GCC unroll 2
    for (int i = 0; i < LANES; i += 4) {
        const __m256i a = (__m256i)from[i], b = (__m256i)from[i + 1], c = (__m256i)from[i + 2],
                      d = (__m256i)from[i + 3];
        zip((pairs)_mm256_unpacklo_epi32(a, b), (pairs)_mm256_unpacklo_epi32(c, d), &quarters[i]);
        zip((pairs)_mm256_unpackhi_epi32(a, b), (pairs)_mm256_unpackhi_epi32(c, d), &quarters[i + 2]);
    }
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        to[i] = (lanes)_mm256_permute2x128_si256((__m256i)quarters[i], (__m256i)quarters[i + 4], 0x20);
        to[i + 4] = (lanes)_mm256_permute2x128_si256((__m256i)quarters[i], (__m256i)quarters[i + 4], 0x31);
    }
}

static inline void store_first(uint32_t *to, lanes a, uint32_t count)
{
    _mm256_maskstore_epi32((int *)to, (__m256i)((lanes){0, 1, 2, 3, 4, 5, 6, 7} < count), (__m256i)a);
}

#include "core/sample/lanes.h"

const ts_sample_kernel ts_sample_avx2 = {draw_in_lanes, draw_weighted_in_lanes, pick_single, .check_from = 32,
                                         .one_by_one_from = 160};
