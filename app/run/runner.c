#include "app/run/runner.h"

#include "app/run/checksums.h"
#include "app/run/parts.h"
#include "app/run/signals.h"
#include "app/run/steps.h"
#include "app/run/summary.h"
#include "io/array/checksum.h"

static ts_status commit(ts_task *task, ts_error *error)
{
    if (ts_atomic_file_commit(task->destination.file, task->destination.count, error))
        return error->status;
    ts_summarise_run(task);
    return TS_OK;
}

static ts_status run_task(ts_task *task, ts_error *error)
{
    if (ts_task_load(task, error) || ts_task_open(task, error))
        return error->status;
    const bool root = ts_task_is_root(task);
    if (task->run.dry_run)
        return ts_task_agree(task, root ? ts_summarise_dry_run(task, error) : TS_OK, error);
    if (ts_task_write(task, error))
        return error->status;
    ts_signals_defer();
    return ts_task_agree(task, root ? commit(task, error) : TS_OK, error);
}

ts_status ts_run_job(ts_runner *runner, const ts_job *job, const void *options, ts_error *error)
{
    ts_task task = {0};
    const bool in_parts = runner->settings.parts > 0;
    if (in_parts && ts_has_extension(runner->settings.output, ".h5ad"))
        return ts_invalid(error, "an .h5ad is one file, so it cannot be written in " TS_PARAM(parts));
    if (in_parts && job->is_member)
        return ts_invalid(error, "this output is a folder already, so it cannot be written in " TS_PARAM(parts));
    runner->started = ts_seconds();
    runner->inputs->output = runner->settings.output;
    /* Loading has no batch to stop after. And TERM may be a launcher's word that another rank has died, so it is not
     * waited out until there is a checkpoint to lose. */
    if (runner->comm->ranks == 1)
        ts_signals_exit_at_once(TS_ANY_SIGNAL, &task.destination);
    else if (!in_parts && !job->is_member)
        ts_signals_exit_at_once(TS_TERM_ONLY, &task.destination);
    ts_signals_guard_reading(runner->comm, &task.destination);
    ts_status status = ts_task_begin(&task, runner, job, options, in_parts ? ts_is_part_member : job->is_member, error);
    if (status == TS_OK)
        status = in_parts && !task.run.dry_run ? ts_run_parts(&task, options, error) : run_task(&task, error);
    ts_signals_defer();
    ts_signals_guard_reading(runner->comm, NULL);
    ts_task_end(&task, status);
    return ts_finish_checksums(runner, status, error);
}

ts_status ts_run_serial(ts_runner *runner, ts_serial_job *job, const void *options, ts_error *error)
{
    ts_run run = ts_run_context(runner);
    const bool root = runner->comm->rank == 0;
    runner->started = ts_seconds();
    runner->inputs->output = runner->settings.output;
    if (root && !runner->settings.output)
        ts_signals_exit_at_once(TS_ANY_SIGNAL, NULL);
    ts_signals_guard_reading(runner->comm, NULL);
    ts_status status = root ? job(options, &run, error) : TS_OK;
    status = ts_finish_checksums(runner, status ? status : ts_checksums_check(error), error);
    return ts_comm_agree(runner->comm, status, error);
}
