#include "app/run/segments.h"

#include "app/run/checksums.h"
#include "app/run/progress.h"
#include "app/run/signals.h"
#include "io/hdf5/ledger.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#define FIRST_SEGMENT 10.0 /* seconds; a job that is shorter is cheaper to repeat than to checkpoint */

typedef struct {
    bool after_checkpoint, stops;
    double seconds;
} segment;

static bool all_write(const ts_task *task)
{
    return task->plan.flow == TS_RANKS_READ_AND_WRITE;
}

/* MPI-IO opens files by their names, so the root checks before and after that those still lead to its own. */
static ts_status open_on_all_ranks(ts_task *task, ts_error *error)
{
    const ts_comm *comm = task->runner->comm;
    const ts_destination *destination = &task->destination; /* has no files but on the root */
    ts_status status = ts_destination_check_names(destination, error);
    for (int i = 0; i < destination->count; i++)
        ts_atomic_file_allow_mpi_io(destination->file + i);
    for (ts_output *output = task->outputs.first; output; output = output->next) {
        ts_comm_broadcast(comm, output->partial, sizeof output->partial);
        status = status ? status : ts_writer_check_parallel(output, error);
        if (status == TS_OK && access(output->partial, W_OK) != 0)
            status =
                ts_fail(error, "%s: rank %d cannot write it (%s); " TS_PARAM(io) " parallel needs a shared file system",
                        output->partial, comm->rank, strerror(errno));
    }
    if (ts_task_agree(task, status, error) ||
        ts_task_agree(task, ts_writer_open(task->writer, ts_comm_handle(comm), comm->rank == 0, error), error))
        return error->status;
    return ts_destination_check_names(destination, error);
}

static ts_status open_files(ts_task *task, ts_error *error)
{
    if (all_write(task))
        return open_on_all_ranks(task, error);
    if (!task->writer)
        return TS_OK;
    return ts_destination_check_names(&task->destination, error) ? error->status
                                                                 : ts_writer_open(task->writer, NULL, false, error);
}

/* A tenth of the run's time goes into hashing its inputs, until that is done. */
static ts_status stage_checkpoint(ts_task *task, segment ended, ts_atomic_file *staged, ts_error *error)
{
    ts_checkpoint *checkpoint = &task->checkpoint;
    if (ts_inputs_save(task->run.inputs, fmax(0.5, ended.seconds / 10), &checkpoint->inputs, error) ||
        ts_ledger_export(&checkpoint->ledger, false, error) ||
        ts_writer_save(task->writer, &checkpoint->writer, error) ||
        ts_destination_check_names(&task->destination, error))
        return error->status;
    return ts_checkpoint_stage(checkpoint, task->destination.file, ended.stops, staged, error);
}

/* Everything slow comes before the files are closed, so that a kill is unlikely to fall between that and the rename,
 * when they are ahead of their checkpoint. */
static ts_status close_files(ts_task *task, segment ended, ts_error *error)
{
    const bool unfinished = task->outputs.cursor->batches < task->plan.batches;
    const bool checkpoints = unfinished && ts_task_is_root(task);
    const bool syncs = task->writer && (unfinished || ended.after_checkpoint || all_write(task));
    if (unfinished)
        ts_signals_defer();
    ts_atomic_file staged = {0};
    ts_status status = syncs ? ts_writer_sync(task->writer, error) : TS_OK;
    if (checkpoints && status == TS_OK)
        status = stage_checkpoint(task, ended, &staged, error);
    status = ts_task_agree(task, status, error);
    if (status == TS_OK)
        status = ts_task_agree(task, task->writer ? ts_writer_close(task->writer, error) : TS_OK, error);
    if (checkpoints && status == TS_OK &&
        (ts_atomic_file_commit(&staged, 1, error) || ts_destination_sync(&task->destination, error)))
        status = error->status;
    ts_atomic_file_close(&staged);
    return ts_task_agree(task, status, error);
}

static ts_status run_segment(ts_task *task, ts_work *work, double started, ts_error *error)
{
    ts_runner *runner = task->runner;
    ts_summary *cursor = task->outputs.cursor;
    segment own = {.after_checkpoint = cursor->batches > 0};
    if (ts_task_agree(task, open_files(task, error), error))
        return error->status;
    /* A checkpoint waits for the disk, so they thin out as the run goes on. */
    const double now = ts_seconds();
    const double length = fmin(runner->settings.checkpoint_every, fmax(FIRST_SEGMENT, (now - started) / 2));
    work->deadline = ts_task_is_root(task) ? now + length : INFINITY;
    const ts_status status = ts_engine_run(runner->comm, work, cursor, &runner->timings, error);
    /* An input that has changed explains a failure better than the failure does. */
    if (ts_task_agree(task, ts_inputs_check_unchanged(task->run.inputs, error), error) ||
        ts_task_gather_ledgers(task, error) || status)
        return error->status;
    own.seconds = ts_seconds() - now;
    own.stops = ts_comm_any(runner->comm, *work->stop) && cursor->batches < task->plan.batches;
    if (close_files(task, own, error))
        return error->status;
    if (!own.stops)
        return TS_OK;
    ts_error_set(error, TS_STOPPED,
                 "stopped on a signal after batch %" PRId64 " of %" PRId64
                 "; the same command with " TS_PARAM(resume) " finishes %s",
                 cursor->batches, task->plan.batches, runner->settings.output);
    return TS_STOPPED;
}

static void show_progress(void *progress, const ts_summary *cursor)
{
    ts_progress_show(progress, cursor->batches, ts_summary_stored_bytes(cursor));
}

ts_status ts_run_segments(ts_task *task, ts_error *error)
{
    ts_summary *cursor = task->outputs.cursor;
    ts_comm_broadcast(task->runner->comm, cursor, ts_summary_bytes(cursor->columns));
    /* Several ranks wait out TERM only once they have a checkpoint to lose. */
    if (task->runner->comm->ranks == 1 || cursor->batches > 0)
        ts_signals_defer();
    ts_progress progress = ts_progress_start(cursor->batches, task->plan.batches, ts_summary_stored_bytes(cursor));
    ts_work work = {.plan = task->plan,
                    .columns = task->outputs.columns.data,
                    .state = task->state,
                    .read = task->job->read,
                    .compute = task->job->compute,
                    .writer = task->writer,
                    .stop = task->run.stop,
                    .progress = task->progress            ? task->progress
                                : task->run.report->print ? show_progress
                                                          : NULL,
                    .observer = task->progress ? task->observer : &progress};
    ts_status status = TS_OK;
    while (status == TS_OK && cursor->batches < task->plan.batches)
        status = run_segment(task, &work, progress.started, error);
    ts_progress_end(&progress);
    return status;
}
