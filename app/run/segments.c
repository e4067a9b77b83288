/* Joins the engine to the writer. The engine runs in stretches; between two, the file is closed, and so whole on disk,
 * and a checkpoint says how far it goes. */
#include "app/run/runner.h"

#include "app/run/progress.h"
#include "app/run/signals.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#define SYNC_BYTES (8 * TS_MIB)
#define FIRST_STRETCH 10.0 /* seconds; a job that is shorter is cheaper to repeat than to checkpoint */

typedef struct {
    ts_task *task;
    const ts_comm *comm;
    bool parallel, writes;
    double started, deadline;
    _Atomic int64_t unsynced;
    ts_progress progress;
} stream;

static ts_status extend(void *sink, const ts_cursor *end, ts_error *error)
{
    stream *self = sink;
    if (ts_writer_extend(&self->task->writer, end, error))
        return TS_FAILED;
    return self->parallel && self->comm->rank == 0 ? ts_writer_reserve(&self->task->writer, error) : TS_OK;
}

static ts_status write_share(void *sink, int column, int64_t first, const ts_buffer *share, ts_error *error)
{
    stream *self = sink;
    self->unsynced += share->size;
    return ts_writer_write(&self->task->writer, column, first, share, error);
}

static void written(void *sink, const ts_cursor *cursor)
{
    stream *self = sink;
    int64_t bytes = 0;
    for (int column = 0; column < self->task->plan.columns; column++)
        bytes += cursor->end[column].count * self->task->plan.column[column].stored.width;
    ts_progress_show(&self->progress, cursor->batches, bytes);
}

static void flush(void *sink)
{
    stream *self = sink;
    if (self->unsynced >= SYNC_BYTES && atomic_exchange(&self->unsynced, 0) > 0)
        ts_writer_start_sync(&self->task->writer);
}

static bool should_pause(void *sink)
{
    const stream *self = sink;
    return ts_stop_requested() || (self->comm->rank == 0 && ts_seconds() >= self->deadline);
}

static ts_status open_file(stream *self, ts_error *error)
{
    ts_task *task = self->task;
    ts_status status = TS_OK;
    if (self->parallel && access(task->partial, W_OK) != 0)
        status = ts_fail(error, "%s: rank %d cannot write it (%s); --io parallel needs a shared file system",
                         task->partial, self->comm->rank, strerror(errno));
    if (ts_comm_agree(self->comm, status, error))
        return error->status;
    if (self->writes)
        status = ts_writer_open(&task->writer, self->parallel ? ts_comm_handle(self->comm) : NULL, error);
    return ts_comm_agree(self->comm, status, error);
}

/* Everything slow comes before the file is closed, so that a kill is unlikely to fall between that and the rename, when
 * the file is ahead of its checkpoint. */
static ts_status close_file(stream *self, bool checkpoint, ts_error *error)
{
    ts_task *task = self->task;
    ts_atomic_file staged = {0};
    const bool stages = checkpoint && self->comm->rank == 0;
    const bool syncs = checkpoint || self->parallel || task->checkpoint.cursor.batches > 0;
    ts_status status = self->writes && syncs ? ts_writer_sync(&task->writer, error) : TS_OK;
    task->checkpoint.cursor = task->output.cursor;
    if (stages && status == TS_OK)
        status = ts_checkpoint_stage(&task->atomic, task->checkpoint, task->writer.pending, &staged, error);
    status = ts_comm_agree(self->comm, status, error);
    if (status == TS_OK)
        status = ts_comm_agree(self->comm, ts_writer_close(&task->writer, error), error);
    if (stages && status == TS_OK &&
        (ts_atomic_file_commit(&staged, error) || ts_atomic_file_sync(&task->atomic, error)))
        status = error->status;
    ts_atomic_file_close(&staged);
    return ts_comm_agree(self->comm, status, error);
}

static ts_status run_stretch(stream *self, const ts_work *work, ts_error *error)
{
    ts_task *task = self->task;
    ts_runner *runner = task->run->runner;
    ts_cursor *cursor = &task->output.cursor;
    if (open_file(self, error))
        return error->status;
    /* A checkpoint waits for the disk, so they thin out as the run goes on. */
    const double now = ts_seconds();
    const double stretch = fmax(FIRST_STRETCH, (now - self->started) / 2);
    self->deadline = now + fmin(runner->parsed.settings.checkpoint_every, stretch);
    if (ts_engine_run(self->comm, work, cursor, &runner->effort, error) ||
        close_file(self, cursor->batches < work->plan.batches, error))
        return error->status;
    if (cursor->batches == work->plan.batches || !ts_comm_any(self->comm, ts_stop_requested()))
        return TS_OK;
    ts_error_set(error, TS_STOPPED,
                 "stopped on a signal after batch %" PRId64 " of %" PRId64
                 "; the same command with --resume finishes %s",
                 cursor->batches, work->plan.batches, task->output.file);
    return TS_STOPPED;
}

ts_status ts_stream(ts_task *task, ts_error *error)
{
    ts_runner *runner = task->run->runner;
    const ts_cursor *cursor = &task->output.cursor;
    const bool parallel = task->plan.flow == TS_RANKS_READ_AND_WRITE;
    const bool root = ts_is_root(task->run);
    stream self = {task, runner->comm, parallel, parallel || root, ts_seconds()};
    const ts_work work = {task->plan,  task->state, task->job->read, task->job->compute, &self, extend,
                          write_share, written,     flush,           should_pause};
    ts_comm_broadcast(runner->comm, &task->output.cursor, sizeof *cursor);
    runner->batches += task->plan.batches;
    runner->resumed_batches += cursor->batches;
    if (root && !runner->parsed.settings.quiet)
        ts_progress_start(&self.progress, cursor->batches, task->plan.batches);

    ts_status status = TS_OK;
    while (status == TS_OK && cursor->batches < task->plan.batches)
        status = run_stretch(&self, &work, error);
    ts_progress_end(&self.progress);
    return status;
}
