/* The jobs that write seeded data for tests and benchmarks. They read nothing. */
#pragma once

#include "app/jobs/job.h"
#include "core/embedding/table.h"
#include "core/generate/bags.h"
#include "core/generate/log.h"
#include "core/generate/tree.h"
#include "io/tensor/spec.h"

typedef struct {
    ts_format format;
    ts_integer_list shape; /* not negative; 2 or 3 axes for CSR and CSC */
    int64_t dense_dim;     /* 0, or for COO anything below the rank */
    int64_t nnz;           /* TS_UNSET to go by `density`, and for a dense tensor */
    double density, skew;
    uint64_t seed;
    ts_type value_type;
    int index_width; /* bytes, unless more are needed */
    int layout;      /* as for ts_tensor_choose_layout */
} ts_generate_tensor_options;

typedef struct {
    int64_t count, items;
    double skew;
    uint64_t seed;
} ts_generate_items_options;

typedef struct {
    ts_bags_spec spec;
    int index_width, offset_width; /* bytes */
} ts_generate_bags_options;

typedef struct {
    ts_table_spec spec;
    uint64_t seed;
} ts_generate_table_options;

typedef struct {
    int64_t rows;
    double sparsity;
    uint64_t seed;
} ts_generate_mapping_options;

typedef struct {
    int64_t rows;
    ts_random_log log;
} ts_generate_log_options;

extern const ts_job ts_generate_tensor_job, ts_generate_items_job, ts_generate_bags_job, ts_generate_table_job,
    ts_generate_mapping_job;

/* Its options are a ts_random_tree that has not been planned. */
extern const ts_job ts_generate_tree_job;

ts_serial_job ts_generate_log;
