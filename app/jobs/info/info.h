/* Listing what an HDF5 file holds, or a path in it, or describing a tree's folder, a .pb or a .npy. */
#pragma once

#include "app/jobs/job.h"
#include "io/tensor/spec.h"

typedef struct {
    const char *input;
    ts_format assumed; /* as for ts_tensor */
} ts_info_options;

/* Reports "objects": a list with the `path`, the `kind` and the facts of each. One that cannot be read gets the message
 * `error` in place of its facts; the first such error is returned at the end. */
ts_serial_job ts_info;
