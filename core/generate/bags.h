/* Seeded bags in the manner of FBGEMM's test workloads. Every number depends on the spec and its position alone. */
#pragma once

#include "core/base/sizes.h"

/* In the order of "none|empty|out-of-bound|unmatched-lengths". */
typedef enum { TS_CORNER_NONE, TS_CORNER_EMPTY, TS_CORNER_OUT_OF_BOUND, TS_CORNER_UNMATCHED } ts_corner_case;

typedef struct {
    uint64_t seed;
    int64_t bags, rows, average_length;
    double skew;
    ts_corner_case corner_case;
} ts_bags_spec;

/* How many indices there are. Draws every length, in parallel. */
int64_t ts_random_bags_count(const ts_bags_spec *spec);

/* Uniform on 1..min(2 * average_length + 1, rows). With TS_CORNER_UNMATCHED the last is off by one. */
void ts_random_bags_lengths(const ts_bags_spec *spec, ts_span bags, int64_t *lengths);

/* Rows, of which the first is the last row, and standard normal weights. With TS_CORNER_OUT_OF_BOUND one of all `total`
 * indices is `rows`. */
void ts_random_bags_entries(const ts_bags_spec *spec, ts_span entries, int64_t total, int64_t *indices, float *weights);
