#include "app/run/parts.h"

#include "app/run/checksums.h"
#include "app/run/progress.h"
#include "app/run/resume.h"
#include "app/run/signals.h"
#include "app/run/steps.h"
#include "app/run/summary.h"
#include "io/array/checksum.h"
#include "io/hdf5/joined.h"
#include "io/output/part.h"
#include "partition/mpi/alarm.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STEPS_IN_A_PART = 1000 }; /* of the progress bar */

typedef struct {
    int64_t batches, resumed_batches;
    ts_timings timings;
} work_done;

typedef struct {
    ts_task *whole;
    const void *options;
    int folder;       /* this rank's descriptor of the partial folder */
    char own[32];     /* a name of that very folder */
    atomic_bool stop; /* on a signal, or because another rank has failed */
    const ts_task *part;
    int64_t bytes; /* of the parts before it */
    ts_progress progress;
    work_done spent;
} part_writer;

static void watch_other_ranks(part_writer *self)
{
    self->stop = *ts_stop_requested() || ts_alarm_heard(self->whole->runner->comm);
}

/* The root takes its own progress for every rank's. */
static void on_progress(void *observer, const ts_summary *cursor)
{
    part_writer *self = observer;
    const ts_runner *runner = self->whole->runner;
    const int64_t ranks = ts_min(runner->comm->ranks, runner->settings.parts);
    watch_other_ranks(self);
    if (runner->report.print)
        ts_progress_show(&self->progress,
                         self->part->run.part.index / ranks * STEPS_IN_A_PART +
                             cursor->batches * STEPS_IN_A_PART / self->part->plan.batches,
                         (self->bytes + ts_summary_stored_bytes(cursor)) * ranks);
}

/* The user knows the folder by the name that it will have. */
static ts_status rename_in_message(const part_writer *self, ts_error *error)
{
    const ts_error said = *error;
    const char *rest = said.message;
    error->message[0] = '\0';
    for (const char *found; (found = strstr(rest, self->own)); rest = found + strlen(self->own))
        ts_error_append(error, "%.*s%s", (int)(found - rest), rest, self->whole->outputs.folder->file);
    return ts_error_append(error, "%s", rest);
}

/* A second file, such as the test users beside the examples, is written with the first part. It waits to be committed
 * with the folder, so that part is never kept from an earlier run. */
static ts_status commit_part(const part_writer *self, ts_task *part, ts_error *error)
{
    ts_destination *destination = &part->destination;
    if (ts_atomic_file_commit(destination->file, 1, error))
        return error->status;
    if (destination->count == 1)
        return ts_mark_finished(part, error);
    ts_destination *all = &self->whole->destination;
    all->file[all->count++] = destination->file[--destination->count];
    return TS_OK;
}

static ts_status run_part(part_writer *self, ts_task *part, int64_t index, ts_error *error)
{
    const ts_task *whole = self->whole;
    part->run.part = (ts_part){index, whole->runner->settings.parts};
    part->run.stop = &self->stop;
    part->progress = on_progress;
    part->observer = self;
    self->part = part;
    part->destination.rules.force = whole->runner->settings.force;
    ts_task_borrow_loaded(part, whole);
    bool finished = false;
    if (ts_task_open(part, error) || ts_find_finished(part, &finished, error))
        return error->status;
    if (finished)
        return TS_OK;
    ts_output_mark_part(part->outputs.first, part->run.part);
    return ts_task_write(part, error) ? error->status : commit_part(self, part, error);
}

static ts_status write_part(part_writer *self, int64_t index, ts_error *error)
{
    ts_runner *whole = self->whole->runner;
    const ts_part_name name = ts_part_name_in(self->own, index);
    const ts_comm alone = {.ranks = 1, .threads = whole->comm->threads, .most_threads = whole->comm->threads};
    ts_runner runner = {&alone, whole->settings, .inputs = whole->inputs, .started = ts_seconds()};
    runner.settings.output = name.text;
    runner.settings.force = true;
    ts_task part = {0};
    ts_status status = ts_task_begin(&part, &runner, self->whole->job, self->options, NULL, error);
    if (status == TS_OK)
        status = run_part(self, &part, index, error);
    self->bytes += part.outputs.cursor ? ts_summary_stored_bytes(part.outputs.cursor) : 0;
    self->part = NULL;
    ts_task_end(&part, status);
    json_decref(runner.report.values);
    self->spent.batches += runner.batches;
    self->spent.resumed_batches += runner.resumed_batches;
    ts_timings_add(&self->spent.timings, runner.timings);
    return status ? rename_in_message(self, error) : TS_OK;
}

static ts_status write_own_parts(part_writer *self, ts_error *error)
{
    const ts_runner *runner = self->whole->runner;
    const ts_comm *comm = runner->comm;
    self->progress = ts_progress_start(0, ts_divide_up(runner->settings.parts, comm->ranks) * STEPS_IN_A_PART, 0);
    ts_status status = TS_OK;
    for (int64_t index = comm->rank; index < runner->settings.parts && status == TS_OK; index += comm->ranks) {
        watch_other_ranks(self);
        status = self->stop ? TS_STOPPED : write_part(self, index, error);
    }
    ts_progress_end(&self->progress);
    ts_alarm_settle(comm, status != TS_OK);
    if (ts_comm_agree(comm, status == TS_STOPPED ? TS_OK : status, error))
        return error->status;
    if (!ts_comm_any(comm, status == TS_STOPPED))
        return TS_OK;
    ts_error_set(error, TS_STOPPED, "stopped on a signal; the same command with " TS_PARAM(resume) " finishes %s",
                 runner->settings.output);
    return TS_STOPPED;
}

/* A part is made from what the root has loaded too, whichever rank writes it or later keeps it. */
static ts_status share_inputs(const ts_task *whole, ts_error *error)
{
    ts_inputs *inputs = whole->runner->inputs;
    ts_buffer names = {0};
    bool failed = ts_task_agree(whole, ts_inputs_list(inputs, &names, error), error) ||
                  ts_comm_broadcast_buffer(whole->runner->comm, &names, error);
    for (int64_t at = 0; at < names.size && !failed; at += (int64_t)strlen((char *)names.data + at) + 1)
        failed = ts_inputs_add(inputs, (char *)names.data + at, error);
    ts_buffer_free(&names);
    return ts_task_agree(whole, failed ? TS_FAILED : TS_OK, error);
}

/* Parts are committed whole and never change, so a folder that another job may still be filling need not be copied. */
static ts_status take_folder(ts_task *whole, ts_error *error)
{
    ts_atomic_file *folder = whole->destination.file;
    if (whole->runner->settings.resume)
        return ts_check_stopped_parts(whole, error) ? error->status : ts_atomic_file_adopt(folder, true, error);
    if (!folder->owned)
        ts_report_note(whole->run.report, "discarding a stopped run of %s, because " TS_PARAM(resume) " is not given",
                       whole->runner->settings.output);
    return ts_atomic_file_clear(folder, error);
}

/* The ranks reach the folder by its name, so the root checks afterwards that this still leads to its own. */
static ts_status open_folder(part_writer *self, ts_error *error)
{
    ts_task *whole = self->whole;
    const ts_comm *comm = whole->runner->comm;
    char name[sizeof whole->destination.file->partial];
    if (ts_task_agree(whole, comm->rank == 0 ? take_folder(whole, error) : TS_OK, error))
        return error->status;
    ts_comm_broadcast(comm, memcpy(name, whole->destination.file->partial, sizeof name), sizeof name);
    self->folder = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    snprintf(self->own, sizeof self->own, "/proc/self/fd/%d", self->folder);
    ts_status status = TS_OK;
    if (self->folder < 0)
        status = ts_fail(error, "%s: rank %d cannot open it (%s); " TS_PARAM(parts) " needs a shared file system", name,
                         comm->rank, strerror(errno));
    if (ts_task_agree(whole, status, error))
        return error->status;
    return ts_task_agree(whole, ts_destination_check_names(&whole->destination, error), error);
}

static ts_status add_spent(void *context, const ts_buffer *bytes, ts_error *error)
{
    (void)error;
    ts_runner *runner = context;
    const work_done *other = bytes->data;
    runner->batches += other->batches;
    runner->resumed_batches += other->resumed_batches;
    ts_timings_add(&runner->timings, other->timings);
    return TS_OK;
}

static ts_status gather_spent(const part_writer *self, ts_error *error)
{
    ts_runner *runner = self->whole->runner;
    ts_buffer own = {0};
    const bool failed =
        ts_task_agree(self->whole, ts_buffer_append(&own, &self->spent, sizeof self->spent, error), error) ||
        add_spent(runner, &own, error) || ts_comm_gather(runner->comm, &own, add_spent, runner, error);
    ts_buffer_free(&own);
    return failed ? error->status : TS_OK;
}

static bool remove_unless_a_part(const char *name, void *context)
{
    part_writer *self = context;
    struct stat part;
    const int64_t index = ts_part_index(name);
    if (index < 0 || index >= self->whole->runner->settings.parts)
        unlinkat(self->folder, name, 0);
    else if (fstatat(self->folder, name, &part, 0) == 0)
        self->bytes += part.st_size;
    return true;
}

static ts_status write_manifest(const part_writer *self, ts_error *error)
{
    const ts_atomic_file *folder = self->whole->destination.file;
    ts_atomic_file file = {0};
    ts_buffer text = {0};
    const bool failed = ts_manifest_describe(self->own, self->whole->runner->settings.parts, &text, error) ||
                        ts_atomic_file_open_member(&file, folder, TS_MANIFEST, error) ||
                        ts_atomic_file_write(&file, text.data, text.size, error) ||
                        ts_atomic_file_commit(&file, 1, error);
    ts_atomic_file_close(&file);
    ts_buffer_free(&text);
    return failed ? error->status : TS_OK;
}

/* Only a folder that reads as one file is committed. */
static ts_status commit_folder(part_writer *self, ts_error *error)
{
    ts_task *whole = self->whole;
    self->bytes = 0;
    ts_folder_visit(self->folder, remove_unless_a_part, self);
    if (ts_checksums_check(error))
        return error->status;
    if (write_manifest(self, error) || ts_joined_check(self->own, error))
        return rename_in_message(self, error);
    if (ts_atomic_file_commit(whole->destination.file, whole->destination.count, error))
        return error->status;
    ts_summarise_parts(whole, self->bytes);
    return TS_OK;
}

ts_status ts_run_parts(ts_task *whole, const void *options, ts_error *error)
{
    part_writer self = {whole, options, .folder = -1};
    if (ts_task_agree(whole, ts_folder_check_descriptors(whole->runner->settings.parts, 1, error), error))
        return ts_error_at(error, "%s", whole->runner->settings.output);
    if (ts_task_load(whole, error) || ts_task_survey(whole, error) || share_inputs(whole, error))
        return error->status;
    ts_signals_defer();
    const bool failed = open_folder(&self, error) || write_own_parts(&self, error) || gather_spent(&self, error) ||
                        ts_task_gather_ledgers(whole, error) ||
                        ts_task_agree(whole, ts_task_is_root(whole) ? commit_folder(&self, error) : TS_OK, error);
    if (self.folder >= 0)
        close(self.folder);
    return failed ? error->status : TS_OK;
}
