/* A seeded sparse tensor with exactly `nnz` sorted, distinct entries, any part of which can be made on its own.
 *
 * Each axis but the last splits its entries about evenly among its indices. On the last, a row's entries each take one
 * stratum of the popularity curve. */
#pragma once

#include "core/base/type.h"

typedef struct {
    uint64_t seed;
    int rank; /* of the sparse axes */
    int64_t shape[TS_MAX_RANK];
    int64_t nnz; /* at most the product of the shape */
    double skew;
} ts_random_tensor;

/* Writes the coordinates of a span of entries, for each axis whose array is not NULL. */
void ts_random_coordinates(const ts_random_tensor *spec, ts_span entries, int64_t *const coordinates[]);

/* Writes a span of the row offsets of a matrix, or of a batch of matrices whose offsets each start at 0 or run on. */
void ts_random_pointers(const ts_random_tensor *spec, ts_span span, bool restart, int64_t *pointers);

/* Writes a span of scalars, none of them zero: floats in (0, 1], integers in 1..100, or true. */
void ts_random_values(uint64_t seed, ts_span span, ts_type type, void *values);
