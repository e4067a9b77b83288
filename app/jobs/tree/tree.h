/* The jobs that make, convert and query trees. An optional input that is not given is NULL. */
#pragma once

#include "app/jobs/input/tree.h"
#include "app/jobs/job.h"
#include "app/jobs/options.h"
#include "app/jobs/tree/items.h"
#include "core/tree/beam.h"
#include "io/tensor/spec.h"

typedef struct {
    ts_item_source items;
    ts_tree_method method;
    ts_integer_list branch; /* as ts_branching has them */
} ts_tree_build_options;

typedef struct {
    ts_item_source items;
    ts_tree_source tree;
    int method;           /* a ts_tree_method, or -1 for the one that suits the input */
    int64_t max_children; /* as in ts_insert_options, like the next */
    bool reweight;
} ts_tree_insert_options;

typedef struct {
    ts_item_source queries;
    ts_tree_source tree;
    const char *embeddings; /* of the nodes */
    int64_t gap;            /* as in ts_reassign_options */
} ts_tree_reassign_options;

typedef struct {
    ts_tree_source tree;
    const char *embeddings; /* of the nodes */
} ts_tree_import_options;

typedef enum { TS_EXPORT_PADDLE, TS_EXPORT_PADDLE_PB, TS_EXPORT_XDL_PB, TS_EXPORT_EASYREC } ts_export_format;

typedef struct {
    ts_tree_source tree;
    ts_export_format format;
} ts_tree_export_options;

typedef struct {
    const char *input;
    ts_tree_source tree;
} ts_tree_children_options;

enum { TS_ALL_LAYERS = -1 };

typedef struct {
    const char *input;
    ts_tree_source tree;
    ts_format assumed; /* as for ts_tensor */
    int64_t item_axis; /* or TS_UNSET */
    int64_t layer;     /* from 1; 0 for the leaves; or TS_ALL_LAYERS */
    bool digits;       /* of all layers */
} ts_tree_map_options;

typedef struct {
    const char *input;
    ts_tree_source tree;
    const char *embeddings, *truth, *exclude;
    ts_metric metric;
    int64_t top, beam;
} ts_retrieve_options;

extern const ts_job ts_tree_build_job, ts_tree_import_job, ts_tree_children_job, ts_tree_map_job, ts_retrieve_job;
extern const ts_job ts_tree_insert_job, ts_tree_reassign_job;
ts_serial_job ts_tree_export;
