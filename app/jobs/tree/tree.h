/* The jobs that make, convert and query trees. An optional input that is not given is NULL. */
#pragma once

#include "app/jobs/input/tree.h"
#include "app/jobs/job.h"
#include "core/tree/beam.h"
#include "core/tree/build.h"
#include "io/tensor/spec.h"

typedef struct {
    const char *input; /* events, or embeddings for k-means */
    ts_tree_method method;
    int64_t branch;
    const char *embeddings; /* of the items of a tree by category */
    const char *ids;        /* of the rows of either embeddings */
    const char *counts;     /* events that give the weights */
} ts_tree_build_options;

typedef struct {
    ts_tree_source tree;
    const char *embeddings; /* of the nodes */
} ts_tree_import_options;

typedef enum { TS_EXPORT_PADDLE, TS_EXPORT_PADDLE_PB, TS_EXPORT_XDL_PB } ts_export_format;

typedef struct {
    ts_tree_source tree;
    ts_export_format format;
} ts_tree_export_options;

typedef struct {
    const char *input;
    ts_tree_source tree;
} ts_tree_children_options;

typedef struct {
    const char *input;
    ts_tree_source tree;
    ts_format assumed; /* as for ts_tensor */
    int64_t layer;     /* from 1; 0 for the leaves */
} ts_tree_map_options;

typedef struct {
    const char *input;
    ts_tree_source tree;
    const char *embeddings, *truth, *exclude;
    ts_metric metric;
    int64_t top, beam;
} ts_retrieve_options;

extern const ts_job ts_tree_build_job, ts_tree_import_job, ts_tree_children_job, ts_tree_map_job, ts_retrieve_job;
ts_serial_job ts_tree_export;
