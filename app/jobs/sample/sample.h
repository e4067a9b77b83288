/* Drawing layer-wise negative samples for each item of an input. */
#pragma once

#include "app/jobs/input/selection.h"
#include "app/jobs/input/tree.h"
#include "app/jobs/job.h"
#include "io/tensor/spec.h"

typedef struct {
    const char *input;
    ts_selection_options selection;
    ts_format assumed; /* as for ts_tensor */
    int64_t item_axis; /* or TS_UNSET */
    ts_tree_source tree;
    ts_integer_list negatives; /* as ts_negatives has them */
    uint64_t seed;
    bool has_seed; /* or else it is derived from the items */
    int64_t epoch, first_position;
    int64_t start_layer; /* from 1 */
    int width;           /* bytes of the integers in out, labels and mask; 0 for the narrowest that each allows */
    bool fit, weighted, no_positive, compact;
} ts_sample_options;

extern const ts_job ts_sample_job;
