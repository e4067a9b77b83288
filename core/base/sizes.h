/* Limits that several modules share, and arithmetic on sizes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    TS_MAX_RANK = 32,   /* axes of a tensor; HDF5's own limit */
    TS_MAX_NAME = 1024, /* bytes of a "file:/dataset" name kept for messages */
};

#define TS_KIB ((int64_t)1 << 10)
#define TS_MIB ((int64_t)1 << 20)
#define TS_GIB ((int64_t)1 << 30)
#define TS_COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static inline int64_t ts_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t ts_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t ts_clamp(int64_t value, int64_t low, int64_t high)
{
    return ts_min(ts_max(value, low), high);
}

/* a / b rounded up, for a >= 0 and b > 0. */
static inline int64_t ts_divide_up(int64_t a, int64_t b)
{
    return a / b + (a % b != 0);
}

static inline int ts_bit_length(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

/* Sizes that come from a file saturate at INT64_MAX, which every limit and every allocation refuses. */
static inline int64_t ts_size_add(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

static inline int64_t ts_size_multiply(int64_t a, int64_t b)
{
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static inline int64_t ts_size_product(const int64_t *sizes, int count)
{
    int64_t product = 1;
    for (int i = 0; i < count; i++)
        product = ts_size_multiply(product, sizes[i]);
    return product;
}

/* `count` consecutive things, starting at `first`. */
typedef struct {
    int64_t first, count;
} ts_span;

/* One of `count` parts of some work. */
typedef struct {
    int64_t index, count;
} ts_part;

/* A part's share of `total` things. Shares follow one another, and differ by one at most. */
static inline ts_span ts_part_of(ts_part part, int64_t total)
{
    const int64_t each = total / part.count;
    const int64_t larger = total % part.count;
    return (ts_span){each * part.index + ts_min(part.index, larger), each + (part.index < larger)};
}
