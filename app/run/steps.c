#include "app/run/steps.h"

#include "app/run/resume.h"
#include "app/run/segments.h"
#include "app/run/signals.h"
#include "io/array/checksum.h"
#include "partition/mpi/shared_memory.h"

#include <stdlib.h>
#include <string.h>

/* Large enough to hide the cost of a message or an HDF5 call, and small enough to stay in the cache between steps. */
#define USUAL_BATCH (2 * TS_MIB)

ts_run ts_run_context(ts_runner *runner)
{
    const ts_settings *settings = &runner->settings;
    const int64_t largest = settings->batch_bytes ? settings->batch_bytes : ts_engine_largest_batch(runner->comm);
    return (ts_run){.inputs = runner->inputs,
                    .report = &runner->report,
                    .comm = runner->comm,
                    .isa = settings->isa,
                    .dry_run = settings->dry_run,
                    .batch_bytes = settings->batch_bytes ? largest : ts_min(USUAL_BATCH, largest),
                    .largest_batch = largest,
                    .part = {0, 1},
                    .output_name = settings->output,
                    .force = settings->force,
                    .stop = ts_stop_requested()};
}

/* Whatever is wrong with the output is found before any time is spent on the inputs. */
static ts_status claim_output(ts_task *task, ts_error *error)
{
    const ts_settings *settings = &task->runner->settings;
    for (int i = 0; i < settings->argument_count; i++) {
        char file[TS_MAX_NAME];
        const char *path;
        if (ts_input_split(settings->arguments[i], file, &path, error) == TS_OK)
            ts_inputs_add(task->run.inputs, file, error); /* whoever opens it reports what is wrong with it */
    }
    if (ts_destination_claim(&task->destination, &task->outputs, error))
        return error->status;
    return settings->dry_run ? TS_OK : ts_find_checkpoint(task, error);
}

ts_status ts_task_begin(ts_task *task, ts_runner *runner, const ts_job *job, const void *options,
                        ts_member_predicate *is_member, ts_error *error)
{
    const ts_comm *comm = runner->comm;
    const ts_settings *settings = &runner->settings;
    *task = (ts_task){.runner = runner,
                      .job = job,
                      .run = ts_run_context(runner),
                      .outputs = {settings->command, settings->compress},
                      .destination = {{runner->inputs, settings->force, is_member}, settings->dry_run}};
    ts_run *run = &task->run;
    /* A dry run shows parts as the one file that they read as. */
    const bool folder = is_member && !(settings->parts && settings->dry_run);
    task->state = ts_allocate(1, (int64_t)job->state_bytes, error);
    if (task->state) {
        task->replicated = job->init(task->state, options);
        run->output = (folder ? ts_outputs_set_folder : ts_outputs_add)(&task->outputs, settings->output, error);
    }
    if (comm->ranks > 1 && job->loads_together)
        task->plan.flow = TS_RANKS_EXCHANGE;
    else if (comm->ranks > 1 && job->compute && settings->io == TS_IO_PARALLEL)
        task->plan.flow = TS_RANKS_READ;
    run->readers = task->plan.flow == TS_RANKS_READ ? comm->ranks : 1;
    if (ts_task_agree(task, run->output ? TS_OK : TS_FAILED, error) ||
        ts_task_agree(task, ts_task_is_root(task) ? claim_output(task, error) : TS_OK, error))
        return error->status;
    ts_comm_broadcast(comm, &run->batch_bytes, sizeof run->batch_bytes);
    ts_comm_broadcast(comm, &run->largest_batch, sizeof run->largest_batch);
    return TS_OK;
}

/* Hands on what the root has learned: the plan, and those of its blocks that are not shared yet. */
static ts_status replicate(ts_task *task, ts_error *error)
{
    const ts_comm *comm = task->runner->comm;
    const ts_replicated *replicated = &task->replicated;
    if (!task->job->compute)
        return TS_OK;
    ts_comm_broadcast(comm, replicated->plan, (int64_t)replicated->plan_bytes);
    bool copied = false;
    for (int i = 0; i < TS_MAX_BLOCKS && replicated->blocks[i]; i++) {
        if (task->blocks[i] != TS_BLOCK_EMPTY)
            continue;
        if (ts_block_share(comm, replicated->blocks[i], &copied, error))
            return error->status;
        task->blocks[i] = replicated->blocks[i]->size > 0 ? TS_BLOCK_SHARED : TS_BLOCK_EMPTY;
    }
    if (copied)
        ts_report_note(task->run.report,
                       "/dev/shm is too small to share the tree, table or list, so each rank keeps a copy");
    return TS_OK;
}

/* Parallel HDF5 cannot take ready-made chunks, so the root writes those. */
static ts_flow choose_flow(const ts_task *task)
{
    bool compresses = false;
    for (const ts_output *output = task->outputs.first; output; output = output->next)
        compresses |= output->compress;
    return task->plan.flow == TS_RANKS_READ && !compresses ? TS_RANKS_READ_AND_WRITE : task->plan.flow;
}

static ts_status plan_on_root(ts_task *task, ts_error *error)
{
    task->plan.batches = task->run.batches;
    task->plan.batch_bytes = task->run.batch_bytes;
    task->plan.layout = (ts_batch_layout){task->job->inputs, task->job->scratches, ts_outputs_columns(&task->outputs)};
    task->plan.flow = choose_flow(task);
    return ts_checksums_check(error) || ts_outputs_status(&task->outputs, error)
               ? error->status
               : ts_destination_claim(&task->destination, &task->outputs, error);
}

static ts_status share_plan(ts_task *task, bool reads, ts_error *error)
{
    const ts_comm *comm = task->runner->comm;
    ts_outputs *outputs = &task->outputs;
    ts_plan *plan = &task->plan;
    ts_comm_broadcast(comm, plan, sizeof *plan);
    ts_status status = ts_outputs_status(outputs, error);
    if (reads && (plan->batches != task->run.batches || plan->layout.columns != ts_outputs_columns(outputs)))
        status = ts_fail(
            error, "rank %d sees other inputs than the root; " TS_PARAM(io) " parallel needs a shared file system",
            comm->rank);
    if (ts_task_agree(task, status, error) || ts_comm_broadcast_buffer(comm, &outputs->columns, error))
        return error->status;
    const bool all_write = plan->flow == TS_RANKS_READ_AND_WRITE;
    outputs->cursor = ts_summaries_new(1, plan->layout.columns, error);
    const bool failed =
        !outputs->cursor || ((all_write || comm->rank == 0) && !(task->writer = ts_writer_new(outputs, error)));
    return ts_task_agree(task, failed ? TS_FAILED : TS_OK, error);
}

/* Runs one of the job's steps on the ranks that say so. */
static ts_status step(ts_task *task, bool here, ts_status (*run)(void *, ts_run *, ts_error *), ts_error *error)
{
    return ts_task_agree(task, here && run ? run(task->state, &task->run, error) : TS_OK, error);
}

ts_status ts_task_load(ts_task *task, ts_error *error)
{
    /* Such a load is most of the job, and where ranks run out of memory. Meanwhile there is no file to leave behind. */
    if (task->job->loads_together && !task->resuming)
        ts_destination_release(&task->destination);
    return step(task, ts_task_is_root(task) || task->job->loads_together, task->job->load, error)
               ? error->status
               : replicate(task, error);
}

void ts_task_borrow_loaded(ts_task *task, const ts_task *loaded)
{
    const ts_replicated *from = &loaded->replicated;
    memcpy(task->replicated.plan, from->plan, from->plan_bytes);
    for (int i = 0; i < TS_MAX_BLOCKS && from->blocks[i]; i++)
        if (loaded->blocks[i] == TS_BLOCK_SHARED) {
            *task->replicated.blocks[i] = *from->blocks[i];
            task->blocks[i] = TS_BLOCK_BORROWED;
        }
}

ts_status ts_task_survey(ts_task *task, ts_error *error)
{
    const ts_run kept = task->run;
    ts_outputs unwritten = {task->outputs.command};
    ts_status status = TS_OK;
    task->run.inputs->reread = true;
    if (ts_task_is_root(task)) {
        task->run.dry_run = true;
        task->run.output = ts_outputs_add(&unwritten, task->runner->settings.output, error);
        status = task->run.output ? task->job->open(task->state, &task->run, error) : TS_FAILED;
    }
    task->run = kept;
    ts_outputs_free(&unwritten);
    if (ts_task_agree(task, status, error))
        return error->status;
    ts_comm_broadcast(task->runner->comm, task->replicated.plan, (int64_t)task->replicated.plan_bytes);
    return TS_OK;
}

ts_status ts_task_open(ts_task *task, ts_error *error)
{
    const ts_job *job = task->job;
    const bool root = ts_task_is_root(task);
    const bool reads = root || task->run.readers > 1;
    if (task->run.readers > 1)
        task->run.inputs->reread = true;
    if (step(task, reads, job->open, error) || replicate(task, error) ||
        ts_task_agree(task, root ? plan_on_root(task, error) : TS_OK, error) || share_plan(task, reads, error))
        return error->status;
    task->runner->batches = task->plan.batches;
    return step(task, root || job->compute, job->prepare, error);
}

static ts_status complete(ts_task *task, ts_error *error)
{
    task->run.totals = task->outputs.cursor->totals;
    if (task->outputs.complete && ts_destination_check_names(&task->destination, error) == TS_OK)
        ts_checkpoint_remove(task->destination.file); /* what it adds may outgrow HDF5's cache, and reach the disk */
    if ((task->job->finish && task->job->finish(task->state, &task->run, error)) ||
        ts_outputs_status(&task->outputs, error) || ts_writer_open(task->writer, NULL, false, error) ||
        ts_writer_complete(task->writer, error) || ts_checksums_check(error) ||
        ts_destination_check_names(&task->destination, error))
        return error->status;
    /* Closing puts the last datasets on disk, and a run that resumed after that could not create them again. */
    ts_checkpoint_remove(task->destination.file);
    return ts_writer_close(task->writer, error);
}

ts_status ts_task_write(ts_task *task, ts_error *error)
{
    const bool root = ts_task_is_root(task);
    if (ts_task_agree(task, root ? ts_resume_or_create(task, error) : TS_OK, error))
        return error->status;
    if (ts_run_segments(task, error))
        return error->status;
    return ts_task_agree(task, root ? complete(task, error) : TS_OK, error);
}

void ts_task_end(ts_task *task, ts_status status)
{
    ts_writer_free(task->writer);
    if (task->state && task->job->close)
        task->job->close(task->state);
    for (int i = 0; i < TS_MAX_BLOCKS && task->replicated.blocks[i]; i++)
        if (task->blocks[i] != TS_BLOCK_BORROWED)
            ts_block_release(task->runner->comm, task->replicated.blocks[i]);
    free(task->state);
    ts_destination_close(&task->destination, status == TS_STOPPED);
    ts_checkpoint_free(&task->checkpoint);
    ts_outputs_free(&task->outputs);
}
