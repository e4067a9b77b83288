/* Deciding, on the root, whether a job goes on from an earlier run's checkpoint or starts afresh. */
#pragma once

#include "app/run/task.h"

/* Before the job is opened, since a checkpoint fixes the size of batches. */
ts_status ts_find_checkpoint(ts_task *task, ts_error *error);

/* With the plan made: checks that checkpoint and its partial files, or else creates the files anew. */
ts_status ts_resume_or_create(ts_task *task, ts_error *error);

/* A part that has been committed leaves a checkpoint without a writer's state, which says what it was made from. A
 * resumed run keeps such a part if that is the same, and the part is undamaged. */
ts_status ts_mark_finished(ts_task *part, ts_error *error);
ts_status ts_find_finished(ts_task *part, bool *finished, ts_error *error);

/* Refuses a partial folder that another command began, before any rank adds a part that would not fit. On the root. */
ts_status ts_check_stopped_parts(const ts_task *whole, ts_error *error);
