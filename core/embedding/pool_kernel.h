/* What pool.c hands to its kernels. */
#pragma once

#include "core/embedding/table.h"

/* Bags of stored rows, from which pruned rows have been dropped. */
typedef struct {
    int64_t bags;
    const int64_t *offsets; /* bags + 1, from 0 */
    const uint32_t *rows;   /* not checked yet; a negative index shows as too large */
    const float *weights;   /* NULL if all are 1 */
    bool large;             /* the table is too large to stay in the caches */
} ts_resolved_bags;

/* Writes each bag's sum, in order; a whole vector at the end of one may spill into the next. Which NaN an
 * operation yields depends on the processor and on the order of its operands, so every NaN is written as NAN.
 *
 * Stops and returns false at a row outside the table. A pass of its own for that would cost short rows up to a tenth.
 */
typedef bool ts_sum_kernel(const ts_table *table, const ts_resolved_bags *resolved, float *out);

ts_sum_kernel ts_sum_bags_avx2, ts_sum_bags_avx512;
