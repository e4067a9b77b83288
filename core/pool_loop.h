/* The pooling loop, for any vector width. A kernel's file defines these, then includes this:
 *
 *     vector, LANES                      LANES floats, with the operators + and *
 *     splat, multiply_add, store         as their names say
 *     load_values(at, bits)              LANES floats or codes, as floats
 *     load_scale(at, bits, &scale, &bias)  what follows a fused row's codes, in every lane
 *
 * A block of columns is added up in registers over a strip of a bag's rows. Strips are short where rows have several
 * blocks, so that all of a row is read at about the same time. */
#pragma once

#include "core/pool_kernel.h"

/* Inlined with constant arguments, these make one loop for each kind of row and width of block. */
#define SPECIALISED static inline __attribute__((always_inline))

enum { BLOCK = 8, LINE = 64, STRIP = 32, AHEAD = 32 };

typedef struct {
    const uint8_t *columns; /* the block's first byte in row 0 */
    int64_t row_bytes;
    int64_t scale_at; /* from the block's first byte */
    const int32_t *rows;
    const float *weights;
    int64_t first, end;
    int64_t ahead; /* how many look-ups ahead to prefetch */
    float *sum;
    bool fresh; /* the strip is its bag's first */
} strip;

SPECIALISED void prefetch_block(const uint8_t *block, int64_t scale_at, int bits, int width)
{
    const int bytes = width * LANES * bits / 8;
#pragma GCC unroll 8
    for (int at = 0; at < bytes; at += LINE)
        __builtin_prefetch(block + at);
    __builtin_prefetch(block + (ts_table_is_fused(bits) ? scale_at + ts_table_scale_bytes(bits) : bytes) - 1);
}

SPECIALISED void add_block(const strip *work, int bits, bool weighted, int width)
{
    const strip s = *work;
    vector sum[BLOCK];
#pragma GCC unroll 8
    for (int v = 0; v < width; v++)
        sum[v] = s.fresh ? splat(0) : load_values((const uint8_t *)(s.sum + v * LANES), 32);

    for (int64_t i = s.first; i < s.end; i++) {
        if (s.ahead)
            prefetch_block(s.columns + s.rows[i + s.ahead] * s.row_bytes, s.scale_at, bits, width);
        const uint8_t *block = s.columns + s.rows[i] * s.row_bytes;
        const vector weight = splat(weighted ? s.weights[i] : 1);
        vector scale = weight;
        vector bias = weight;
        if (ts_table_is_fused(bits)) {
            load_scale(block + s.scale_at, bits, &scale, &bias);
            if (weighted) {
                scale *= weight;
                bias *= weight;
            }
        }
#pragma GCC unroll 8
        for (int v = 0; v < width; v++) {
            const vector values = load_values(block + v * LANES * bits / 8, bits);
            if (ts_table_is_fused(bits))
                sum[v] = multiply_add(scale, values, sum[v] + bias);
            else if (weighted)
                sum[v] = multiply_add(weight, values, sum[v]);
            else
                sum[v] += values;
        }
    }
#pragma GCC unroll 8
    for (int v = 0; v < width; v++)
        store(s.sum + v * LANES, sum[v]);
}

SPECIALISED void add_block_of_width(const strip *work, int bits, bool weighted, int64_t width)
{
    switch (width) {
    case 1:
        add_block(work, bits, weighted, 1);
        break;
    case 2:
        add_block(work, bits, weighted, 2);
        break;
    case 3:
        add_block(work, bits, weighted, 3);
        break;
    case 4:
        add_block(work, bits, weighted, 4);
        break;
    case 5:
        add_block(work, bits, weighted, 5);
        break;
    case 6:
        add_block(work, bits, weighted, 6);
        break;
    case 7:
        add_block(work, bits, weighted, 7);
        break;
    default:
        add_block(work, bits, weighted, BLOCK);
    }
}

SPECIALISED void sum_bags_of(const ts_table *table, const ts_lookups *lookups, float *out, int bits)
{
    const int64_t dim = table->is.dim;
    const int64_t value_bytes = ts_table_value_bytes(table->is);
    const int64_t entries = lookups->offsets[lookups->bags];
    const int64_t strip_rows = dim > BLOCK * LANES ? STRIP : INT32_MAX;
    const int64_t ahead = AHEAD;
    strip work = {.row_bytes = ts_table_row_bytes(table->is), .rows = lookups->rows, .weights = lookups->weights};
    for (int64_t bag = 0; bag < lookups->bags; bag++) {
        work.end = lookups->offsets[bag];
        do {
            work.first = work.end;
            work.end = ts_min(work.first + strip_rows, lookups->offsets[bag + 1]);
            work.fresh = work.first == lookups->offsets[bag];
            work.ahead = ts_min(ahead, entries - work.end);
            for (int64_t column = 0; column < dim; column += BLOCK * LANES) {
                const int64_t width = ts_divide_up(dim - column, LANES);
                work.columns = table->data + column * bits / 8;
                work.scale_at = value_bytes - column * bits / 8;
                work.sum = out + bag * dim + column;
                if (work.weights)
                    add_block_of_width(&work, bits, true, width);
                else
                    add_block_of_width(&work, bits, false, width);
            }
        } while (work.end < lookups->offsets[bag + 1]);
    }
}

SPECIALISED void sum_bags(const ts_table *table, const ts_lookups *lookups, float *out)
{
    switch (table->is.bits) {
    case 32:
        sum_bags_of(table, lookups, out, 32);
        break;
    case 16:
        sum_bags_of(table, lookups, out, 16);
        break;
    case 8:
        sum_bags_of(table, lookups, out, 8);
        break;
    case 4:
        sum_bags_of(table, lookups, out, 4);
        break;
    default:
        sum_bags_of(table, lookups, out, 2);
    }
}
