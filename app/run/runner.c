/* A job's steps in order. Each ends in an agreement among the ranks, so that none goes on after another has failed. */
#include "app/run/runner.h"

#include "app/cli/report.h"
#include "app/run/signals.h"
#include "io/hdf5/node.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Large enough to hide the cost of a message or an HDF5 call, and small enough to stay in the cache between steps. */
#define USUAL_BATCH (2 * TS_MIB)

static ts_status agree(const ts_task *task, ts_status status, ts_error *error)
{
    return ts_comm_agree(task->run->runner->comm, status, error);
}

void ts_run_fit_batches(ts_run *run, int64_t bytes)
{
    if (!run->batch_bytes_fixed)
        run->batch_bytes = ts_max(run->batch_bytes, ts_min(bytes, ts_engine_largest_batch(run->runner->comm)));
}

static ts_status check_output(const ts_run *run, const ts_output *output, ts_error *error)
{
    /* The arguments are known to be inputs before any is opened. Whoever opens one reports what is wrong with it. */
    for (int i = 0; i < run->argument_count; i++) {
        char file[TS_MAX_NAME];
        const char *path;
        if (ts_input_split(run->arguments[i], file, &path, error) == TS_OK)
            ts_inputs_add(run->inputs, file, error);
    }
    if (ts_atomic_file_check(run->inputs, output->file, true, error) || ts_writer_check_group(output, error))
        return error->status;
    return ts_atomic_file_check(run->inputs, output->file, run->force, error);
}

ts_status ts_run_check_output(ts_run *run, const char *output_name, ts_error *error)
{
    ts_output output;
    ts_status status = ts_output_init(&output, output_name, "", false, error);
    if (status == TS_OK && ts_is_root(run))
        status = check_output(run, &output, error);
    if (status == TS_OK && ts_is_root(run))
        status = ts_atomic_file_check_folder(output.file, error);
    return ts_comm_agree(run->runner->comm, status, error);
}

ts_status ts_run_write_file(const ts_run *run, ts_file_writer *write, const void *context, ts_error *error)
{
    const char *name = run->output_name;
    if (run->dry_run)
        return ts_atomic_file_check(run->inputs, name, run->force, error) ? error->status
                                                                          : ts_atomic_file_check_folder(name, error);
    ts_atomic_file file = {0};
    const bool failed = ts_atomic_file_open(&file, run->inputs, name, run->force, error) ||
                        ts_atomic_file_clear(&file, error) || write(context, &file, error) ||
                        ts_atomic_file_commit(&file, error);
    ts_atomic_file_close(&file);
    return failed ? error->status : TS_OK;
}

static ts_flow choose_flow(const ts_task *task)
{
    const ts_runner *runner = task->run->runner;
    if (runner->parsed.settings.io == TS_IO_ROOT || runner->comm->ranks == 1 || !task->job->compute)
        return TS_ROOT_READS_AND_WRITES;
    return task->output.compress ? TS_RANKS_READ : TS_RANKS_READ_AND_WRITE;
}

/* Whatever is wrong with the output is found before any time is spent on the inputs. */
static ts_status claim_output(ts_task *task, ts_error *error)
{
    const ts_run *run = task->run;
    if (check_output(run, &task->output, error))
        return error->status;
    if (run->dry_run)
        return TS_OK;
    if (ts_atomic_file_open(&task->atomic, task->run->inputs, task->output.file, run->force, error) ||
        (task->plan.flow == TS_RANKS_READ_AND_WRITE && ts_writer_check_parallel(task->atomic.partial, error)))
        return error->status;
    memcpy(task->partial, task->atomic.partial, sizeof task->partial);
    return ts_find_checkpoint(task, error);
}

static ts_status begin(ts_task *task, const char *output_name, ts_error *error)
{
    ts_run *run = task->run;
    const ts_runner *runner = run->runner;
    const ts_settings *settings = &runner->parsed.settings;
    run->output = &task->output;
    run->batches = 0;
    run->batch_bytes_fixed = settings->batch_bytes != TS_UNSET;
    run->batch_bytes =
        run->batch_bytes_fixed ? settings->batch_bytes : ts_min(USUAL_BATCH, ts_engine_largest_batch(runner->comm));
    task->writer = (ts_writer){.output = &task->output, .partial = task->partial};
    if (ts_output_init(&task->output, output_name, runner->command_line, settings->compress, error))
        return error->status;
    task->plan.flow = choose_flow(task);
    if (agree(task, ts_is_root(run) ? claim_output(task, error) : TS_OK, error))
        return error->status;
    ts_comm_broadcast(runner->comm, task->partial, sizeof task->partial);
    ts_comm_broadcast(runner->comm, &run->batch_bytes, sizeof run->batch_bytes);
    ts_comm_broadcast(runner->comm, &run->batch_bytes_fixed, sizeof run->batch_bytes_fixed);
    return TS_OK;
}

/* Hands on what the root has learned: the common bytes, and those of its blocks that are not `settled` yet. */
static ts_status spread(ts_task *task, bool settled[TS_MAX_SHARED], ts_error *error)
{
    ts_run *run = task->run;
    ts_comm *comm = run->runner->comm;
    if (!task->job->compute)
        return TS_OK;
    ts_comm_broadcast(comm, task->state, (int64_t)task->job->common_bytes);
    bool copied = false;
    for (int i = 0; i < TS_MAX_SHARED; i++) {
        if (!settled[i] && ts_comm_share(comm, &run->shared[i], &copied, error))
            return error->status;
        settled[i] = ts_comm_any(comm, run->shared[i].size > 0);
    }
    if (copied)
        ts_run_say(run, "/dev/shm is too small to share the tree, table or list, so each rank keeps a copy");
    return TS_OK;
}

static ts_status make_plan(ts_task *task, bool reads, ts_error *error)
{
    const ts_run *run = task->run;
    ts_plan *plan = &task->plan;
    plan->batches = run->batches;
    plan->batch_bytes = run->batch_bytes;
    plan->columns = task->output.columns;
    int count;
    const ts_declared_dataset *datasets = ts_output_datasets(&task->output, &count);
    for (int i = 0; i < count; i++)
        for (int stripe = 0; stripe < datasets[i].columns; stripe++)
            plan->column[datasets[i].column + stripe] = ts_declared_column(&task->output, datasets + i);
    ts_comm_broadcast(run->runner->comm, plan, sizeof *plan);
    if (reads && (plan->batches != run->batches || plan->columns != task->output.columns))
        return ts_fail(error, "rank %d sees other inputs than the root; --io parallel needs a shared file system",
                       run->runner->comm->rank);
    return ts_output_status(&task->output, error);
}

static ts_status set_up(ts_task *task, ts_error *error)
{
    ts_run *run = task->run;
    const ts_job *job = task->job;
    const bool reads = ts_is_root(run) || task->plan.flow != TS_ROOT_READS_AND_WRITES;
    bool settled[TS_MAX_SHARED] = {false};
    if (agree(task, ts_is_root(run) && job->load ? job->load(task->state, run, error) : TS_OK, error) ||
        spread(task, settled, error) ||
        agree(task, reads && job->open ? job->open(task->state, run, error) : TS_OK, error) ||
        spread(task, settled, error) || agree(task, make_plan(task, reads, error), error))
        return error->status;
    const bool prepares = job->prepare && (ts_is_root(run) || job->compute);
    return agree(task, prepares ? job->prepare(task->state, run, error) : TS_OK, error);
}

static ts_status commit(ts_task *task, ts_error *error)
{
    if ((task->job->finish && task->job->finish(task->state, task->run, error)) ||
        ts_output_status(&task->output, error) || ts_writer_open(&task->writer, NULL, error) ||
        ts_writer_complete(&task->writer, error))
        return error->status;
    /* Closing puts the last datasets on disk, and a run that resumed after that could not create them again. */
    ts_checkpoint_remove(&task->atomic);
    if (ts_writer_close(&task->writer, error) || ts_atomic_file_commit(&task->atomic, error))
        return error->status;
    ts_report_summary(task);
    return TS_OK;
}

static ts_status write_output(ts_task *task, ts_error *error)
{
    const bool root = ts_is_root(task->run);
    if (agree(task, root ? ts_resume_or_create(task, error) : TS_OK, error))
        return error->status;
    ts_signals_stop_at_once(false, NULL);
    if (ts_stream(task, error))
        return error->status;
    /* Once one output exists the command can no longer be resumed, so it goes on through any further job. */
    ts_signals_ignore();
    return agree(task, root ? commit(task, error) : TS_OK, error);
}

static void end(ts_task *task, ts_status status)
{
    ts_run *run = task->run;
    ts_writer_free(&task->writer);
    if (task->job->close)
        task->job->close(task->state);
    for (int i = 0; i < TS_MAX_SHARED; i++)
        ts_comm_release(run->runner->comm, &run->shared[i]);
    if (status == TS_STOPPED)
        task->atomic.disposable = false;
    if (task->atomic.disposable)
        ts_checkpoint_remove(&task->atomic);
    ts_signals_stop_at_once(false, NULL);
    ts_atomic_file_close(&task->atomic);
    ts_output_free(&task->output);
    run->output = NULL;
}

ts_status ts_run_job(ts_run *run, const ts_job *job, void *state, const char *output_name, ts_error *error)
{
    ts_task task = {.run = run, .job = job, .state = state};
    ts_signals_stop_at_once(run->runner->comm->ranks == 1, &task.atomic);
    ts_status status = begin(&task, output_name, error);
    if (status == TS_OK)
        status = set_up(&task, error);
    if (status == TS_OK && run->dry_run)
        status = agree(&task, ts_is_root(run) ? ts_report_dry_run(&task, error) : TS_OK, error);
    else if (status == TS_OK)
        status = write_output(&task, error);
    end(&task, status);
    return status;
}
