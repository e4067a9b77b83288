#include <immintrin.h>
#include <stdint.h>

typedef int32_t lanes __attribute__((vector_size(32)));
enum { LANES = 8 };

#define multiply_pairs(a, b) ((lanes)_mm256_madd_epi16((__m256i)(a), (__m256i)(b)))
#define lower(a, b) ((lanes)_mm256_min_epi32((__m256i)(a), (__m256i)(b)))
#define higher(a, b) ((lanes)_mm256_max_epi32((__m256i)(a), (__m256i)(b)))
#define fold(a) ((__m256i)(a))

#include "core/tree/nearest_loop.h"

void ts_nearest_avx2(const ts_centres *centres, const int16_t *vectors, const int32_t *rows, int64_t count,
                     ts_nearest *nearest)
{
    find_nearest(centres, vectors, rows, count, nearest);
}
