/* The engine runs in segments. Between two, the files are closed, and so whole on disk, and a checkpoint says how far
 * they go. */
#pragma once

#include "app/run/task.h"

/* Runs the remaining batches into the partial files. Returns TS_STOPPED after a signal. Collective. */
ts_status ts_run_segments(ts_task *task, ts_error *error);
