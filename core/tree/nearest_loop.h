/* The body of a ts_nearest_kernel, with a centre in each lane. The file that includes it first defines `lanes`, a
 * vector of LANES int32, and for it `multiply_pairs`, `lower` and `higher`; and `fold`, its lowest lanes as a __m256i.
 */
#pragma once

#include "core/tree/nearest.h"

#include <string.h>

/* Rows that share each load of the centres. */
enum { TILE = 4 };

/* In each lane, the two lowest costs so far and the centre of the lowest. */
typedef struct {
    lanes best, second, which;
} leaders;

static inline lanes load(const void *from)
{
    lanes values;
    memcpy(&values, from, sizeof values);
    return values;
}

static inline lanes choose(lanes mask, lanes yes, lanes no)
{
    return (mask & yes) | (~mask & no);
}

static inline int32_t lowest(lanes values)
{
    const __m256i eight = fold(values);
    __m128i four = _mm_min_epi32(_mm256_castsi256_si128(eight), _mm256_extracti128_si256(eight, 1));
    four = _mm_min_epi32(four, _mm_shuffle_epi32(four, 0x4e));
    return _mm_cvtsi128_si32(_mm_min_epi32(four, _mm_shuffle_epi32(four, 0xb1)));
}

/* Weighs `width` vectors of centres, from centre `first`, for `height` rows. */
TS_SPECIALISED void weigh(const ts_centres *centres, int64_t first, int width, const int16_t *const *rows, int height,
                          leaders *lead)
{
    static const int32_t iota[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const int16_t *values[] = {ts_centre_value(centres, first, 0),
                               ts_centre_value(centres, first + (int64_t)(width - 1) * LANES, 0)};
    lanes dots[TILE][2] = {0};
    for (int64_t i = 0; i < centres->dim; i += 2) {
#pragma GCC unroll 4
        for (int row = 0; row < height; row++) {
            int32_t pair;
            memcpy(&pair, rows[row] + i, sizeof pair);
#pragma GCC unroll 2
            for (int v = 0; v < width; v++)
                dots[row][v] += multiply_pairs(load(values[v] + i * TS_CENTRE_BLOCK), (lanes){0} + pair);
        }
    }
#pragma GCC unroll 4
    for (int row = 0; row < height; row++) {
#pragma GCC unroll 2
        for (int v = 0; v < width; v++) {
            const int32_t centre = (int32_t)first + v * LANES;
            const lanes cost = load(centres->bias + centre) - dots[row][v];
            lead[row].second = lower(lead[row].second, higher(lead[row].best, cost));
            lead[row].which = choose(cost < lead[row].best, load(iota) + centre, lead[row].which);
            lead[row].best = lower(lead[row].best, cost);
        }
    }
}

TS_SPECIALISED void find_in_tile(const ts_centres *centres, const int16_t *vectors, const int32_t *numbers, int height,
                                 ts_nearest *nearest)
{
    const lanes most = (lanes){0} + INT32_MAX;
    const int16_t *rows[TILE];
    leaders lead[TILE];
    for (int row = 0; row < height; row++) {
        rows[row] = vectors + numbers[row] * centres->dim;
        lead[row] = (leaders){most, most, most};
    }
    int64_t first = 0;
    for (; first + LANES < centres->count; first += (int64_t)2 * LANES)
        weigh(centres, first, 2, rows, height, lead);
    if (first < centres->count)
        weigh(centres, first, 1, rows, height, lead);
#pragma GCC unroll 4
    for (int row = 0; row < height; row++) {
        const int32_t best = lowest(lead[row].best);
        const int32_t which = lowest(choose(lead[row].best == best, lead[row].which, most));
        const int32_t second = lowest(choose(lead[row].which == which, lead[row].second, lead[row].best));
        nearest[row] = (ts_nearest){which, second - best};
    }
}

static inline void find_nearest(const ts_centres *centres, const int16_t *vectors, const int32_t *rows, int64_t count,
                                ts_nearest *nearest)
{
    int64_t i = 0;
    for (; i + TILE <= count; i += TILE)
        find_in_tile(centres, vectors, rows + i, TILE, nearest + i);
    for (; i < count; i++)
        find_in_tile(centres, vectors, rows + i, 1, nearest + i);
}
