/* Seeded tables and mappings. A row depends only on the seed and its number. */
#pragma once

#include "core/embedding/table.h"

/* Writes rows of values uniform on [-1, 1). */
void ts_random_table(uint64_t seed, ts_span rows, int64_t dim, float *values);

/* Prunes each row with the probability `sparsity`, numbers the others from `next`, and returns the number after the
 * last. With a NULL `mapping` it only counts. */
int64_t ts_random_mapping(uint64_t seed, double sparsity, ts_span rows, int64_t next, int32_t *mapping);
