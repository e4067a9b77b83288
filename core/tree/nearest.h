/* Finding each vector's cheapest centre, in 16-bit integers. They take half the multiplications of floats, and their
 * sums are exact, so every instruction set gives the same result. */
#pragma once

#include "core/base/isa.h"
#include "core/base/memory.h"

/* No vector or centre is much longer than TS_LONGEST_VECTOR, and no true bias is above TS_NO_CENTRE * 3 / 4. */
enum { TS_CENTRE_BLOCK = 16, TS_LONGEST_VECTOR = 1 << 13, TS_NO_CENTRE = 1 << 30 };

/* A vector's cost at a centre is the centre's bias less their inner product. */
typedef struct {
    int64_t count; /* a multiple of TS_CENTRE_BLOCK, made up with zeros whose bias is TS_NO_CENTRE */
    int64_t dim;   /* even */
    int16_t *values;
    int32_t *bias;
} ts_centres;

/* A block holds its centres' first two columns, then their next two, and so on. */
static inline int16_t *ts_centre_value(const ts_centres *centres, int64_t centre, int64_t column)
{
    const int64_t lane = centre % TS_CENTRE_BLOCK;
    return centres->values + (centre - lane) * centres->dim + column / 2 * 2 * TS_CENTRE_BLOCK + lane * 2 + column % 2;
}

typedef struct {
    int32_t centre; /* the first of the cheapest */
    int32_t margin; /* how much more the next costs */
} ts_nearest;

/* Fills `nearest` for each of `count` rows of `vectors`. */
typedef void ts_nearest_kernel(const ts_centres *centres, const int16_t *vectors, const int32_t *rows, int64_t count,
                               ts_nearest *nearest);

ts_nearest_kernel *ts_nearest_kernel_for(ts_isa isa);

ts_nearest_kernel ts_nearest_avx2, ts_nearest_avx512;
