/* A job's steps, in order. Each is collective and ends in an agreement among the ranks, so that none goes on after
 * another has failed. */
#pragma once

#include "app/run/task.h"

/* What a job is told of the runner. */
ts_run ts_run_context(ts_runner *runner);

/* Makes the job's state and claims its output, which is a folder if there is an `is_member`. */
ts_status ts_task_begin(ts_task *task, ts_runner *runner, const ts_job *job, const void *options,
                        ts_member_predicate *is_member, ts_error *error);

/* Runs load, and hands its results to every rank. The second takes them from a task that has done so. */
ts_status ts_task_load(ts_task *task, ts_error *error);
void ts_task_borrow_loaded(ts_task *task, const ts_task *loaded);

/* Has the root open the whole job as a dry run would, so that it checks the inputs against what it has loaded, and
 * settles the plan that the parts start from. */
ts_status ts_task_survey(ts_task *task, ts_error *error);

/* Runs open and prepare. */
ts_status ts_task_open(ts_task *task, ts_error *error);

/* Runs the batches that no earlier run has, and finish. The partial files are then complete. */
ts_status ts_task_write(ts_task *task, ts_error *error);

/* Frees the task, however far it came, and keeps its partial files if it was stopped. */
void ts_task_end(ts_task *task, ts_status status);
