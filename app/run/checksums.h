/* The inputs' checksums, across ranks. */
#pragma once

#include "app/run/task.h"

/* Moves every rank's ledger to the root. Collective. */
ts_status ts_task_gather_ledgers(const ts_task *task, ts_error *error);

/* Returns `status`, and empties the ledger. If damage explains a failure, the root's message then says so first. */
ts_status ts_finish_checksums(ts_runner *runner, ts_status status, ts_error *error);
