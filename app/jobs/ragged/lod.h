/* Rewriting the levels of one ragged tensor in another form, and joining several. */
#pragma once

#include "app/jobs/job.h"

typedef struct {
    const char *const *inputs;
    int input_count;
    unsigned forms; /* bit 1 << form for each ts_level_form to write; 0 for those of the first input */
} ts_lod_options;

extern const ts_job ts_lod_convert_job, ts_lod_append_job;
