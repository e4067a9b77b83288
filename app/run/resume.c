#include "app/run/resume.h"

#include "core/base/crc32.h"
#include "io/array/checksum.h"
#include "io/hdf5/manifest.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static uint32_t options_fingerprint(const ts_settings *settings)
{
    return settings->fingerprint + settings->compress + 2 * (uint32_t)settings->parts;
}

/* The files' contents do not tell which file, and which object of it, each argument and option names. */
static uint32_t arguments_fingerprint(const ts_runner *runner)
{
    const ts_named_file *named = runner->settings.named_files->data;
    uint32_t sum = 0;
    for (int64_t i = 0; i < runner->settings.named_files->size / (int64_t)sizeof *named; i++) {
        char file[TS_MAX_NAME] = "";
        const char *path;
        ts_error unused; /* the file has been opened by this name */
        ts_input_split(named[i].name, file, &path, &unused);
        const uint32_t object = ts_crc32(named[i].role, path ? path : "", path ? (int64_t)strlen(path) : 0);
        sum += object * (2 * (uint32_t)ts_inputs_index(runner->inputs, file) + 1);
    }
    return sum;
}

static void start_over(ts_task *task, const ts_error *cause)
{
    ts_report_note(task->run.report, "%s; starting over", cause->message);
    task->resuming = false;
}

static ts_status refuse_change(const ts_task *task, const char *what, const char *how, ts_error *error)
{
    return ts_fail(
        error,
        "%s: cannot resume, because %s changed since it was stopped%s%s; leave out " TS_PARAM(resume) " to start over",
        task->runner->settings.output, what, *how ? ": " : "", how);
}

ts_status ts_find_checkpoint(ts_task *task, ts_error *error)
{
    const ts_atomic_file *output = task->destination.file;
    if (!task->runner->settings.resume || !ts_checkpoint_exists(output))
        return TS_OK;
    if (ts_checkpoint_load(&task->checkpoint, output, error)) {
        start_over(task, error);
        return TS_OK;
    }
    if (task->checkpoint.plan.options != options_fingerprint(&task->runner->settings))
        return refuse_change(task, "the options", "", error);
    task->resuming = true;
    task->run.batch_bytes = task->run.largest_batch = task->checkpoint.plan.batch_bytes;
    return TS_OK;
}

static ts_status check_inputs(const ts_task *task, ts_error *error)
{
    const ts_checkpoint *checkpoint = &task->checkpoint;
    ts_error how = {0};
    if (checkpoint->plan.arguments != arguments_fingerprint(task->runner) ||
        ts_inputs_match(task->run.inputs, &checkpoint->inputs, &how) || checkpoint->plan.batches != task->plan.batches)
        return refuse_change(task, "an input", how.message, error);
    return ts_ledger_restore(&checkpoint->ledger, error);
}

static ts_status resume(ts_task *task, ts_error *error)
{
    const ts_checkpoint *checkpoint = &task->checkpoint;
    if (check_inputs(task, error))
        return error->status;
    if (ts_destination_adopt(&task->destination, &task->outputs, error))
        return error->status;
    if (ts_writer_restore(task->writer, &checkpoint->writer, error)) {
        ts_error_at(error, "the partial file is damaged");
        start_over(task, error);
        return TS_OK;
    }
    task->runner->resumed_batches = task->outputs.cursor->batches;
    ts_report_note(task->run.report, "resuming %s after batch %" PRId64 " of %" PRId64, task->runner->settings.output,
                   task->outputs.cursor->batches, task->plan.batches);
    return TS_OK;
}

ts_status ts_resume_or_create(ts_task *task, ts_error *error)
{
    ts_runner *runner = task->runner;
    if (task->resuming && resume(task, error))
        return error->status;
    if (task->resuming)
        return TS_OK;
    if (!runner->settings.resume && ts_checkpoint_exists(task->destination.file))
        ts_report_note(task->run.report, "discarding a stopped run of %s, because " TS_PARAM(resume) " is not given",
                       task->runner->settings.output);
    task->checkpoint.plan.options = options_fingerprint(&runner->settings);
    task->checkpoint.plan.arguments = arguments_fingerprint(runner);
    task->checkpoint.plan.batch_bytes = task->plan.batch_bytes;
    task->checkpoint.plan.batches = task->plan.batches;
    if (ts_destination_clear(&task->destination, &task->outputs, error))
        return error->status;
    return ts_writer_create(task->writer, error);
}

/* Parts are many and each may be short, so little time goes into hashing the inputs for one. */
ts_status ts_mark_finished(ts_task *part, ts_error *error)
{
    ts_checkpoint *mark = &part->checkpoint;
    ts_atomic_file staged = {0};
    const double seconds = fmax(0.002, (ts_seconds() - part->runner->started) / 50);
    mark->writer.size = 0;
    const bool failed = ts_inputs_save(part->run.inputs, seconds, &mark->inputs, error) ||
                        ts_ledger_export(&mark->ledger, false, error) ||
                        ts_checkpoint_stage(mark, part->destination.file, false, &staged, error) ||
                        ts_atomic_file_commit(&staged, 1, error);
    ts_atomic_file_close(&staged);
    return failed ? error->status : TS_OK;
}

ts_status ts_check_stopped_parts(const ts_task *whole, ts_error *error)
{
    const ts_settings *settings = &whole->runner->settings;
    ts_checkpoint checkpoint = {0};
    bool found = false;
    for (int64_t index = 0; index < settings->parts && !found; index++) {
        ts_atomic_file part = {0};
        const ts_part_name name = ts_part_name_in(whole->destination.file->own, index);
        memcpy(part.file, name.text, strlen(name.text) + 1);
        found = ts_checkpoint_load(&checkpoint, &part, error) == TS_OK;
    }
    const uint32_t options = checkpoint.plan.options;
    const uint32_t arguments = checkpoint.plan.arguments;
    ts_checkpoint_free(&checkpoint);
    if (found && options != options_fingerprint(settings))
        return refuse_change(whole, "the options", "", error);
    if (found && arguments != arguments_fingerprint(whole->runner))
        return refuse_change(whole, "an input", "", error);
    return TS_OK;
}

static ts_status check_dataset(const ts_node *node, void *context, bool *descend, ts_error *error)
{
    (void)context;
    *descend = true;
    return ts_node_is_dataset(node) ? ts_dataset_checksum(node, &(ts_checksum){0}, error) : TS_OK;
}

ts_status ts_find_finished(ts_task *part, bool *finished, ts_error *error)
{
    *finished = false;
    if (!part->resuming || part->checkpoint.writer.size > 0)
        return TS_OK;
    if (check_inputs(part, error))
        return error->status;
    ts_node file = {0};
    ts_error damage;
    *finished = ts_node_open_input(&file, NULL, part->destination.file->file, &damage) == TS_OK &&
                ts_node_walk(&file, check_dataset, NULL, &damage) == TS_OK;
    ts_node_close(&file);
    part->resuming = false;
    part->runner->resumed_batches = *finished ? part->plan.batches : 0;
    return TS_OK;
}
