/* What the root says of a job's outputs. Both functions add "datasets" to the report's values. */
#pragma once

#include "app/run/task.h"

/* Fails if the outputs could not be written. */
ts_status ts_summarise_dry_run(ts_task *task, ts_error *error);

void ts_summarise_run(ts_task *task);

/* Says only that a folder of parts has been written, and how large it is. */
void ts_summarise_parts(const ts_task *whole, int64_t bytes);
