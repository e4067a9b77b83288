/* Writing a job's output as a folder of parts. The root loads what is held whole, once. Then each rank runs the job by
 * itself for each of its parts, so that nothing but counts and statuses passes between ranks. */
#pragma once

#include "app/run/task.h"
#include "io/hdf5/manifest.h"

/* `whole` has begun, with the folder as its output. Collective. */
ts_status ts_run_parts(ts_task *whole, const void *options, ts_error *error);
