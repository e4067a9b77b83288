/* The runner takes a job from its options to its committed output. Each function is collective, and returns the same
 * status on every rank. */
#pragma once

#include "app/run/task.h"

/* Returns TS_STOPPED if a signal stopped the job where it can be resumed. */
ts_status ts_run_job(ts_runner *runner, const ts_job *job, const void *options, ts_error *error);

ts_status ts_run_serial(ts_runner *runner, ts_serial_job *job, const void *options, ts_error *error);
