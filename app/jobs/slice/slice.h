/* Slicing a sparse, dense or ragged tensor. */
#pragma once

#include "app/jobs/input/selection.h"
#include "app/jobs/job.h"
#include "io/tensor/spec.h"

typedef struct {
    const char *input;
    ts_selection_options selection;
    int layout;        /* as for ts_tensor_choose_layout */
    ts_format assumed; /* as for ts_tensor */
} ts_slice_options;

extern const ts_job ts_slice_job;
