/* Deciding whether a job goes on from an earlier run's checkpoint or starts afresh. */
#include "app/run/runner.h"

#include "core/batch/codec.h"
#include "io/hdf5/node.h"

#include <inttypes.h>
#include <string.h>

static uint32_t options_fingerprint(const ts_task *task)
{
    return task->run->runner->parsed.fingerprint + task->output.compress;
}

/* Sizes and times cannot tell two objects of one file apart, nor always two shards. Folders are left out, because each
 * run of a job may copy its inputs to another. */
static uint32_t inputs_fingerprint(const ts_run *run)
{
    uint32_t crc = ts_inputs_fingerprint(run->inputs);
    for (int i = 0; i < run->argument_count; i++) {
        char file[TS_MAX_NAME] = "";
        const char *path;
        ts_error unused; /* the input has been opened by this name */
        ts_input_split(run->arguments[i], file, &path, &unused);
        const char *slash = strrchr(file, '/');
        const char *name = run->arguments[i] + (slash ? slash + 1 - file : 0);
        crc = ts_crc32(crc, name, (int64_t)strlen(name) + 1);
    }
    return crc;
}

static void start_over(ts_task *task, const ts_error *cause)
{
    ts_run_say(task->run, "%s; starting over", cause->message);
    task->resuming = false;
    task->output.cursor = (ts_cursor){0};
    ts_writer_free(&task->writer);
}

static ts_status refuse_change(const ts_task *task, const char *what, ts_error *error)
{
    return ts_fail(error,
                   "%s: cannot resume, because %s changed since it was stopped; leave out --resume to start over",
                   task->output.file, what);
}

ts_status ts_find_checkpoint(ts_task *task, ts_error *error)
{
    ts_run *run = task->run;
    if (!run->runner->parsed.settings.resume || !ts_checkpoint_exists(&task->atomic))
        return TS_OK;
    if (ts_checkpoint_load(&task->atomic, &task->checkpoint, task->writer.pending, error)) {
        start_over(task, error);
        return TS_OK;
    }
    if (task->checkpoint.options != options_fingerprint(task))
        return refuse_change(task, "the options", error);
    task->resuming = true;
    run->batch_bytes = task->checkpoint.batch_bytes;
    run->batch_bytes_fixed = true;
    return TS_OK;
}

static ts_status resume(ts_task *task, ts_error *error)
{
    if (task->checkpoint.inputs != inputs_fingerprint(task->run) || task->checkpoint.batches != task->plan.batches)
        return refuse_change(task, "an input", error);
    task->output.cursor = task->checkpoint.cursor;
    if (ts_writer_open(&task->writer, NULL, error) || ts_writer_verify(&task->writer, error) ||
        ts_writer_close(&task->writer, error)) {
        ts_error_at(error, "the partial file is damaged");
        start_over(task, error);
        return TS_OK;
    }
    ts_run_say(task->run, "resuming %s after batch %" PRId64 " of %" PRId64, task->output.file,
               task->output.cursor.batches, task->plan.batches);
    return TS_OK;
}

/* The bytes that the output is sure to need. */
static int64_t least_bytes(const ts_output *output)
{
    int count;
    const ts_declared_dataset *datasets = ts_output_datasets(output, &count);
    int64_t bytes = 0;
    for (int i = 0; i < count; i++)
        if (!datasets[i].spec.bounded)
            bytes = ts_size_add(bytes, ts_declared_bytes(datasets + i));
    enum { BEST_DEFLATE_RATIO = 1032 };
    return output->compress ? bytes / BEST_DEFLATE_RATIO : bytes;
}

ts_status ts_resume_or_create(ts_task *task, ts_error *error)
{
    if (task->resuming && resume(task, error))
        return error->status;
    if (task->resuming)
        return TS_OK;
    if (!task->run->runner->parsed.settings.resume && ts_checkpoint_exists(&task->atomic))
        ts_run_say(task->run, "discarding a stopped run of %s, because --resume is not given", task->output.file);
    if (ts_atomic_file_clear(&task->atomic, error))
        return error->status;
    ts_checkpoint_remove(&task->atomic);
    task->checkpoint = (ts_checkpoint){.options = options_fingerprint(task),
                                       .inputs = inputs_fingerprint(task->run),
                                       .batch_bytes = task->plan.batch_bytes,
                                       .batches = task->plan.batches};
    if (ts_atomic_file_check_room(&task->atomic, least_bytes(&task->output), error))
        return error->status;
    return ts_writer_create(&task->writer, error);
}
