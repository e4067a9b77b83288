/* A seeded permutation of 0..count-1 that is computed, not stored: a Feistel network on a rectangle of at least `count`
 * cells, applied again to whatever lands past the end (Black and Rogaway, "Ciphers with arbitrary finite domains"). */
#pragma once

#include "core/algo/random.h"
#include "core/base/sizes.h"

enum { TS_FEISTEL_ROUNDS = 8 };

typedef struct {
    uint64_t count, rows, columns;
    uint64_t keys[TS_FEISTEL_ROUNDS];
} ts_permutation;

/* For a count in 1..2^62. The keys are the next numbers of `random`. */
static inline ts_permutation ts_permutation_of(int64_t count, ts_random *random)
{
    enum { SHORTEST_SIDE = 8 }; /* shorter ones mix badly */
    ts_permutation permutation = {(uint64_t)count, (uint64_t)fmax(sqrt((double)count), SHORTEST_SIDE)};
    permutation.columns = (uint64_t)ts_max(ts_divide_up(count, (int64_t)permutation.rows), SHORTEST_SIDE);
    for (int round = 0; round < TS_FEISTEL_ROUNDS; round++)
        permutation.keys[round] = ts_random_bits(random);
    return permutation;
}

/* Moves one coordinate round its side by a hash of the other. */
static inline uint64_t ts_feistel_round(uint64_t moved, uint64_t side, uint64_t other, uint64_t key)
{
    const uint64_t mixed = (other ^ key) * 0x9e3779b97f4a7c15U;
    const uint64_t sum = moved + (((mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U >> 32) * side >> 32);
    return sum < side ? sum : sum - side;
}

static inline int64_t ts_permute(const ts_permutation *permutation, int64_t index)
{
    const uint64_t rows = permutation->rows, columns = permutation->columns;
    uint64_t row = (uint64_t)index / columns, column = (uint64_t)index % columns;
    do
        for (int round = 0; round < TS_FEISTEL_ROUNDS; round += 2) {
            row = ts_feistel_round(row, rows, column, permutation->keys[round]);
            column = ts_feistel_round(column, columns, row, permutation->keys[round + 1]);
        }
    while (row * columns + column >= permutation->count);
    return (int64_t)(row * columns + column);
}

enum { TS_PERMUTED_AT_ONCE = 64 };

/* Writes the images of first, first + 1, ... for at most TS_PERMUTED_AT_ONCE indices. They go through each round side
 * by side, since one alone would wait for every product. */
static inline void ts_permute_run(const ts_permutation *permutation, int64_t first, int count, int64_t *images)
{
    const uint64_t rows = permutation->rows, columns = permutation->columns;
    uint64_t row[TS_PERMUTED_AT_ONCE], column[TS_PERMUTED_AT_ONCE];
    uint64_t next_row = (uint64_t)first / columns, next_column = (uint64_t)first % columns;
    for (int i = 0; i < count; i++) {
        row[i] = next_row;
        column[i] = next_column;
        if (++next_column == columns) {
            next_column = 0;
            next_row++;
        }
    }
    for (int round = 0; round < TS_FEISTEL_ROUNDS; round += 2) {
        for (int i = 0; i < count; i++)
            row[i] = ts_feistel_round(row[i], rows, column[i], permutation->keys[round]);
        for (int i = 0; i < count; i++)
            column[i] = ts_feistel_round(column[i], columns, row[i], permutation->keys[round + 1]);
    }
    for (int i = 0; i < count; i++) {
        const uint64_t cell = row[i] * columns + column[i];
        images[i] = cell < permutation->count ? (int64_t)cell : ts_permute(permutation, first + i);
    }
}
