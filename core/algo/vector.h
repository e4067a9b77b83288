/* Arithmetic on float32 vectors. Sums run in eight lanes that are joined in a fixed order, with no fused multiply-add,
 * so every processor computes the same bits. */
#pragma once

#include <stdint.h>
#include <string.h>

typedef float ts_quad __attribute__((vector_size(16)));

static inline ts_quad ts_quad_at(const float *values)
{
    ts_quad quad;
    memcpy(&quad, values, sizeof quad);
    return quad;
}

static inline float ts_quad_sum(ts_quad quad)
{
    return (quad[0] + quad[2]) + (quad[1] + quad[3]);
}

static inline float ts_dot(const float *a, const float *b, int64_t dim)
{
    ts_quad low = {0};
    ts_quad high = {0};
    int64_t i = 0;
    for (; i + 8 <= dim; i += 8) {
        low += ts_quad_at(a + i) * ts_quad_at(b + i);
        high += ts_quad_at(a + i + 4) * ts_quad_at(b + i + 4);
    }
    float sum = ts_quad_sum(low + high);
    for (; i < dim; i++)
        sum += a[i] * b[i];
    return sum;
}

static inline float ts_squared_distance(const float *a, const float *b, int64_t dim)
{
    ts_quad low = {0};
    ts_quad high = {0};
    int64_t i = 0;
    for (; i + 8 <= dim; i += 8) {
        const ts_quad low_gap = ts_quad_at(a + i) - ts_quad_at(b + i);
        const ts_quad high_gap = ts_quad_at(a + i + 4) - ts_quad_at(b + i + 4);
        low += low_gap * low_gap;
        high += high_gap * high_gap;
    }
    float sum = ts_quad_sum(low + high);
    for (; i < dim; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sum;
}

/* The index of the first NaN or infinity, or -1. */
static inline int64_t ts_first_not_finite(const float *values, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (!__builtin_isfinite(values[i]))
            return i;
    return -1;
}

/* For messages. A float64 too large for float32 has become infinite by then. */
static inline const char *ts_not_finite_name(float value)
{
    return __builtin_isnan(value) ? "NaN" : "an infinite value, or one too large for float32,";
}
