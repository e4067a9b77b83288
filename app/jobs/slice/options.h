/* What a slice is asked for. */
#pragma once

#include "app/jobs/input/annotations.h"
#include "io/tensor/spec.h"

typedef struct {
    const char *input;
    ts_selection_options selection;
    ts_annotation_options annotations;
    const char *split_by; /* "obs.COLUMN" or "var.COLUMN"; for ts_split_job only */
    ts_texts drop;        /* elements of an AnnData to leave out */
    int layout;           /* as for ts_tensor_choose_layout */
    ts_format assumed;    /* as for ts_tensor */
} ts_slice_options;
