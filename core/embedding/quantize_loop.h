/* Quantising in plain C that the compiler vectorises. It is compiled once for each instruction set. */
#pragma once

#include "core/embedding/table.h"

#include <math.h>

/* Returns how many rows it wrote: all, or those before the first that cannot be quantised. */
typedef int64_t ts_quantize_kernel(ts_table_spec spec, const float *values, uint8_t *fused);

ts_quantize_kernel ts_quantize_rows_avx2;

enum { LANES = 8, RUN = 256 };

typedef struct {
    float low, high;
} extremes;

/* How a row's values become codes: round((x - bias) * inverse). */
typedef struct {
    ts_row_scale stored;
    float inverse;
} grid;

static inline bool all_finite(const float *row, int64_t dim)
{
    int bad = 0;
    for (int64_t i = 0; i < dim; i++)
        bad |= !isfinite(row[i]);
    return !bad;
}

/* Compares in FBGEMM's order, eight lanes and then the rest, since that decides whether a bias is 0 or -0. */
static inline extremes extremes_of(const float *row, int64_t dim)
{
    float low[LANES];
    float high[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        low[lane] = INFINITY;
        high[lane] = -INFINITY;
    }
    int64_t i = 0;
    for (; i + LANES <= dim; i += LANES) {
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            low[lane] = low[lane] < row[i + lane] ? low[lane] : row[i + lane];
            high[lane] = high[lane] > row[i + lane] ? high[lane] : row[i + lane];
        }
    }
    extremes found = {INFINITY, -INFINITY};
    for (int lane = 0; lane < LANES; lane++) {
        found.low = low[lane] < found.low ? low[lane] : found.low;
        found.high = high[lane] > found.high ? high[lane] : found.high;
    }
    for (; i < dim; i++) {
        found.low = row[i] < found.low ? row[i] : found.low;
        found.high = row[i] > found.high ? row[i] : found.high;
    }
    return found;
}

static inline float round_to_half(float value)
{
    return ts_half_to_float(ts_half_from_float(value));
}

static inline grid grid_for(extremes row, int bits)
{
    if (bits == 8) {
        const float range = row.high - row.low;
        return (grid){{range / 255, row.low}, 255 / (range + 1e-8F)};
    }
    const float bias = round_to_half(row.low);
    const float rounded = round_to_half((row.high - bias) / (float)((1 << bits) - 1));
    const float scale = rounded == 0 ? 1 : rounded;
    return (grid){{scale, bias}, 1 / scale};
}

/* One code a byte. Adding 1.5 * 2^23 rounds to nearest even and leaves the integer in the low bits, which vectorises
 * where lrintf does not. */
static inline void encode(const float *restrict values, int64_t count, grid on, int bits, uint8_t *restrict codes)
{
    const float top = (float)((1 << bits) - 1);
    for (int64_t i = 0; i < count; i++) {
        const float steps = (values[i] - on.stored.bias) * on.inverse + 0x1.8p23F;
        const float above = steps > 0x1.8p23F ? steps : 0x1.8p23F;
        const float clamped = above < 0x1.8p23F + top ? above : 0x1.8p23F + top;
        uint32_t word;
        memcpy(&word, &clamped, sizeof word);
        codes[i] = (uint8_t)word;
    }
}

static inline void pack(const uint8_t *codes, int64_t count, int bits, uint8_t *to)
{
    if (bits == 4)
        for (int64_t i = 0; i < count / 2; i++)
            to[i] = (uint8_t)(codes[2 * i] | codes[2 * i + 1] << 4);
    else
        for (int64_t i = 0; i < count / 4; i++)
            to[i] = (uint8_t)(codes[4 * i] | codes[4 * i + 1] << 2 | codes[4 * i + 2] << 4 | codes[4 * i + 3] << 6);
}

static inline void write_row(ts_table_spec spec, const float *row, grid on, uint8_t *to)
{
    uint8_t *end = to + ts_table_value_bytes(spec);
    if (spec.bits == 8) {
        encode(row, spec.dim, on, 8, to);
        memcpy(end, &on.stored, sizeof on.stored);
        return;
    }
    uint8_t codes[RUN];
    for (int64_t column = 0; column < spec.dim; column += RUN) {
        const int64_t count = ts_min(RUN, spec.dim - column);
        encode(row + column, count, on, spec.bits, codes);
        pack(codes, count, spec.bits, to + column * spec.bits / 8);
    }
    const uint16_t halves[2] = {ts_half_from_float(on.stored.scale), ts_half_from_float(on.stored.bias)};
    memcpy(end, halves, sizeof halves);
}

static inline int64_t quantize_rows(ts_table_spec spec, const float *values, uint8_t *fused)
{
    const int64_t row_bytes = ts_table_row_bytes(spec);
    for (int64_t i = 0; i < spec.rows; i++) {
        const float *row = values + i * spec.dim;
        const grid on = grid_for(extremes_of(row, spec.dim), spec.bits);
        if (!all_finite(row, spec.dim) || !isfinite(on.stored.scale) || !isfinite(on.stored.bias))
            return i;
        write_row(spec, row, on, fused + i * row_bytes);
    }
    return spec.rows;
}
