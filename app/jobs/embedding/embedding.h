/* The jobs on embedding tables: pooling bags of rows, quantising and pruning. */
#pragma once

#include "app/jobs/job.h"
#include "io/tensor/spec.h"

typedef enum { TS_POOL_SUM, TS_POOL_MEAN } ts_pool_mode;

typedef struct {
    const char *input, *table;
    const char *positional; /* weights by place in a bag; may be NULL */
    ts_format assumed;      /* as for ts_tensor */
    ts_pool_mode mode;
    bool no_weights;
} ts_pool_options;

typedef struct {
    const char *input;
    int bits; /* 8, 4 or 2 */
} ts_quantize_options;

typedef struct {
    const char *input, *mapping;
} ts_prune_options;

extern const ts_job ts_pool_job, ts_table_quantize_job, ts_table_prune_job;
