/* What pool.c hands to its kernels. */
#pragma once

#include "core/embedding/table.h"

/* Bags that have been checked, and whose pruned rows have been dropped. */
typedef struct {
    int64_t bags;
    const int64_t *offsets; /* bags + 1, from 0 */
    const int32_t *rows;    /* stored rows */
    const float *weights;   /* NULL if all are 1 */
    bool large;             /* the table is too large for a core's own caches */
} ts_resolved_bags;

/* Writes each bag's sum, in order; a whole vector at the end of one may spill into the next. Which NaN an
 * operation yields depends on the processor and on the order of its operands, so every NaN is written as NAN. */
typedef void ts_sum_kernel(const ts_table *table, const ts_resolved_bags *resolved, float *out);

ts_sum_kernel ts_sum_bags_avx2, ts_sum_bags_avx512;
