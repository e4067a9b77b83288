#include "app/run/segments.h"

#include "app/run/progress.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#define FIRST_SEGMENT 10.0 /* seconds; a job that is shorter is cheaper to repeat than to checkpoint */

static bool all_write(const ts_task *task)
{
    return task->plan.flow == TS_RANKS_READ_AND_WRITE;
}

static ts_status open_files(ts_task *task, ts_error *error)
{
    const ts_comm *comm = task->runner->comm;
    ts_status status = TS_OK;
    for (const ts_output *output = task->outputs.first; output && all_write(task); output = output->next)
        if (access(output->partial, W_OK) != 0)
            status =
                ts_fail(error, "%s: rank %d cannot write it (%s); " TS_PARAM(io) " parallel needs a shared file system",
                        output->partial, comm->rank, strerror(errno));
    if (ts_task_agree(task, status, error))
        return error->status;
    if (task->writer)
        status = ts_writer_open(task->writer, all_write(task) ? ts_comm_handle(comm) : NULL,
                                all_write(task) && comm->rank == 0, error);
    return ts_task_agree(task, status, error);
}

static ts_status stage_checkpoint(ts_task *task, ts_atomic_file *staged, ts_error *error)
{
    if (ts_writer_save(task->writer, &task->checkpoint.writer, error))
        return error->status;
    return ts_checkpoint_stage(&task->checkpoint, ts_destination_name(&task->destination), task->run.inputs, staged,
                               error);
}

/* Everything slow comes before the files are closed, so that a kill is unlikely to fall between that and the rename,
 * when they are ahead of their checkpoint. */
static ts_status close_files(ts_task *task, bool after_checkpoint, ts_error *error)
{
    const bool unfinished = task->outputs.cursor->batches < task->plan.batches;
    const bool checkpoints = unfinished && ts_task_is_root(task);
    const bool syncs = task->writer && (unfinished || after_checkpoint || all_write(task));
    ts_atomic_file staged = {0};
    ts_status status = syncs ? ts_writer_sync(task->writer, error) : TS_OK;
    if (checkpoints && status == TS_OK)
        status = stage_checkpoint(task, &staged, error);
    status = ts_task_agree(task, status, error);
    if (status == TS_OK)
        status = ts_task_agree(task, task->writer ? ts_writer_close(task->writer, error) : TS_OK, error);
    if (checkpoints && status == TS_OK &&
        (ts_atomic_file_commit(&staged, error) || ts_destination_sync(&task->destination, error)))
        status = error->status;
    ts_atomic_file_close(&staged);
    return ts_task_agree(task, status, error);
}

static ts_status run_segment(ts_task *task, ts_work *work, double started, ts_error *error)
{
    ts_runner *runner = task->runner;
    ts_summary *cursor = task->outputs.cursor;
    const bool after_checkpoint = cursor->batches > 0;
    if (open_files(task, error))
        return error->status;
    /* A checkpoint waits for the disk, so they thin out as the run goes on. */
    const double now = ts_seconds();
    const double length = fmin(runner->settings.checkpoint_every, fmax(FIRST_SEGMENT, (now - started) / 2));
    work->deadline = ts_task_is_root(task) ? now + length : INFINITY;
    if (ts_engine_run(runner->comm, work, cursor, &runner->timings, error) ||
        close_files(task, after_checkpoint, error))
        return error->status;
    if (cursor->batches == task->plan.batches || !ts_comm_any(runner->comm, *work->stop))
        return TS_OK;
    ts_error_set(error, TS_STOPPED,
                 "stopped on a signal after batch %" PRId64 " of %" PRId64
                 "; the same command with " TS_PARAM(resume) " finishes %s",
                 cursor->batches, task->plan.batches, task->outputs.first->file);
    return TS_STOPPED;
}

ts_status ts_run_segments(ts_task *task, ts_error *error)
{
    ts_summary *cursor = task->outputs.cursor;
    ts_comm_broadcast(task->runner->comm, cursor, ts_summary_bytes(cursor->columns));
    ts_progress progress = ts_progress_start(cursor, task->plan.batches);
    ts_work work = {.plan = task->plan,
                    .columns = task->outputs.columns.data,
                    .state = task->state,
                    .read = task->job->read,
                    .compute = task->job->compute,
                    .writer = task->writer,
                    .stop = task->run.stop,
                    .progress = task->run.report->print ? ts_progress_show : NULL,
                    .observer = &progress};
    ts_status status = TS_OK;
    while (status == TS_OK && cursor->batches < task->plan.batches)
        status = run_segment(task, &work, progress.started, error);
    ts_progress_end(&progress);
    return status;
}
