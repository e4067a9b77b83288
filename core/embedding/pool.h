/* Pooling: each bag of row numbers becomes the sum or mean of those rows of a table, with FBGEMM's arithmetic.
 *
 * Every column is added up in float32, in the bag's order: sum = fma(w, x, sum) for a float x, and
 * sum = fma(w * scale, q, sum + w * bias) for a code q. So every instruction set gives the same bits. */
#pragma once

#include "core/algo/offsets.h"
#include "core/base/isa.h"
#include "core/embedding/table.h"

typedef struct {
    ts_table table;
    ts_isa isa;
    bool mean;               /* multiplies by 1 / length; pruned rows count in the length */
    bool by_position;        /* weighs by `positional` instead of the bags' own weights */
    const float *positional; /* a weight for each place in a bag */
    int64_t positions;
} ts_pooling;

typedef struct {
    ts_offsets offsets;   /* counted from the first entry of the whole input */
    ts_integers indices;  /* from entry offsets.at[0] on */
    const float *weights; /* likewise; NULL if all are 1 */
    int64_t first;        /* the first bag's number, for messages */
} ts_bags;

typedef struct {
    ts_buffer offsets, rows, weights;
} ts_pool_scratch;

/* Reads up to TS_SLACK bytes past the table. Writes a row of `out` for each bag, and may overwrite TS_SLACK bytes after
 * the last. Refuses an index outside the table, and a bag that is longer than the positional weights; `out` may then
 * be partly written. */
ts_status ts_pool(const ts_pooling *pooling, ts_bags bags, float *out, ts_pool_scratch *scratch, ts_error *error);
