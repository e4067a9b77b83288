#include "core/base/avx512.h"

#include <stdint.h>

typedef int32_t lanes __attribute__((vector_size(64)));
enum { LANES = 16 };

#define multiply_pairs(a, b) ((lanes)_mm512_madd_epi16((__m512i)(a), (__m512i)(b)))
#define lower(a, b) ((lanes)_mm512_min_epi32((__m512i)(a), (__m512i)(b)))
#define higher(a, b) ((lanes)_mm512_max_epi32((__m512i)(a), (__m512i)(b)))
#define fold(a) _mm256_min_epi32(_mm512_castsi512_si256((__m512i)(a)), _mm512_extracti64x4_epi64((__m512i)(a), 1))

#include "core/tree/nearest_loop.h"

void ts_nearest_avx512(const ts_centres *centres, const int16_t *vectors, const int32_t *rows, int64_t count,
                       ts_nearest *nearest)
{
    find_nearest(centres, vectors, rows, count, nearest);
}
