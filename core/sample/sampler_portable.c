/* The compiler's own vectors, which become SSE2, NEON or plain code. */
#include <stdbool.h>
#include <stdint.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { LANES = 4 };

typedef uint32_t lanes __attribute__((vector_size(16)));
typedef uint64_t pairs __attribute__((vector_size(16)));

static inline pairs multiply(pairs a, pairs b)
{
#if defined(__SSE2__) && !defined(__clang__) /* GCC would multiply the zeroed halves too */
    return (pairs)_mm_mul_epu32((__m128i)a, (__m128i)b);
#else
    return (a & UINT32_MAX) * (b & UINT32_MAX);
#endif
}

static inline lanes high_halves(pairs even, pairs odd)
{
    return (lanes)(even >> 32 | odd >> 32 << 32);
}

static inline lanes min_lanes(lanes a, lanes b)
{
    return b ^ ((a ^ b) & (lanes)(a < b));
}

static inline bool any_below(lanes a, lanes bound)
{
    const pairs below = (pairs)(a < bound);
    return (uint32_t)(below[0] | below[1]) != 0;
}

static inline uint32_t pairs_below(pairs a, pairs bound)
{
    return (uint32_t)(a[0] < bound[0]) | (uint32_t)(a[1] < bound[1]) << 1;
}

static inline lanes skip(lanes a, lanes gap)
{
    return a + ((gap - 1 - a) >> 31);
}

static inline pairs skip_length(pairs a, pairs start, pairs by)
{
    return a + (by & (((a - start) >> 63) - 1));
}

static inline uint64_t count_up_to(const uint64_t *starts, uint64_t point)
{
    uint64_t last = 0;
    for (uint64_t half = 4; half > 0; half /= 2)
        last += half & -(uint64_t)(starts[last + half] <= point);
    return last + 1;
}

static inline lanes replace(lanes a, lanes old, lanes with)
{
    return a ^ ((old ^ with) & (lanes)(a == old));
}

static inline void zip(pairs a, pairs b, pairs both[2])
{
    both[0] = (pairs){a[0], b[0]};
    both[1] = (pairs){a[1], b[1]};
}

static inline lanes load_quads(const int32_t *const *rows)
{
    lanes quad;
    __builtin_memcpy(&quad, *rows, sizeof quad);
    return quad;
}

static inline void transpose(const lanes *from, lanes *to)
{
    for (int i = 0; i < LANES; i++)
        to[i] = (lanes){from[0][i], from[1][i], from[2][i], from[3][i]};
}

static inline void store_first(uint32_t *to, lanes a, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        to[i] = a[i];
}

#include "core/sample/lanes.h"

const ts_sample_kernel ts_sample_portable = {draw_in_lanes, draw_weighted_in_lanes, pick_single, .check_from = 24,
                                             .one_by_one_from = 64};
