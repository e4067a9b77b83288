#include "app/run/destination.h"

#include "io/output/checkpoint.h"
#include "io/output/writer.h"

#include <stdio.h>
#include <string.h>

/* What the user named: the folder, or each file. */
static const ts_output *first_named(const ts_outputs *outputs)
{
    return outputs->folder ? outputs->folder : outputs->first;
}

/* Only the first output can be a folder. */
static ts_atomic_file rules_for(const ts_destination *destination, bool first)
{
    ts_atomic_file rules = destination->rules;
    rules.is_member = first ? rules.is_member : NULL;
    return rules;
}

static bool is_new(const char *name, const struct stat *before)
{
    struct stat now;
    return stat(name, &now) == 0 && (now.st_ino != before->st_ino || now.st_mtim.tv_sec != before->st_mtim.tv_sec ||
                                     now.st_mtim.tv_nsec != before->st_mtim.tv_nsec);
}

static ts_status claim(ts_destination *destination, const ts_output *output, ts_error *error)
{
    ts_atomic_file *file = destination->file + destination->count++;
    ts_atomic_file forced = *file = rules_for(destination, file == destination->file);
    forced.force = true;
    /* What no option could allow is said first. */
    if (ts_atomic_file_check(&forced, output->file, error) || ts_writer_check_group(output, error))
        return error->status;
    if (destination->dry_run)
        return ts_atomic_file_check(file, output->file, error);
    if (ts_atomic_file_open(file, output->file, error))
        return error->status;
    if (destination->released && is_new(file->file, &destination->at_release))
        return ts_fail(error, "%s: another job has written it since this one began", output->file);
    return file == destination->file ? ts_checkpoint_check_name(file, error) : TS_OK;
}

ts_status ts_destination_claim(ts_destination *destination, const ts_outputs *outputs, ts_error *error)
{
    int index = 0;
    for (const ts_output *output = first_named(outputs); output; output = output->next, index++) {
        if (index == TS_MAX_FILES)
            return ts_fail(error, "%s: a job writes at most %d files outside a folder", output->file, TS_MAX_FILES);
        if (index == destination->count && claim(destination, output, error))
            return error->status;
    }
    return TS_OK;
}

void ts_destination_release(ts_destination *destination)
{
    destination->released = destination->file->open;
    stat(destination->file->file, &destination->at_release);
    ts_destination_close(destination, false);
}

ts_status ts_destination_check(const ts_destination *destination, const ts_outputs *outputs, ts_error *error)
{
    for (const ts_output *output = first_named(outputs); output; output = output->next) {
        const ts_atomic_file rules = rules_for(destination, output == first_named(outputs));
        if (ts_atomic_file_check_writable(&rules, output->file, error))
            return error->status;
    }
    return TS_OK;
}

static void locate(const ts_destination *destination, ts_outputs *outputs)
{
    const ts_atomic_file *file = destination->file;
    for (ts_output *output = outputs->first; output; output = output->next, file += !outputs->folder) {
        const char *member = outputs->folder ? strrchr(output->file, '/') : "";
        snprintf(output->partial, sizeof output->partial, "%s%s", file->partial, member);
        snprintf(output->own, sizeof output->own, "%s%s", file->own, member);
    }
}

/* The bytes that an output is sure to need. */
static int64_t least_bytes(const ts_output *output)
{
    enum { BEST_DEFLATE_RATIO = 1032 };
    int64_t bytes = 0;
    TS_FOR_DATASETS (dataset, output)
        if (!dataset->spec.bounded)
            bytes = ts_size_add(bytes, ts_declared_bytes(dataset));
    return output->compress ? bytes / BEST_DEFLATE_RATIO : bytes;
}

ts_status ts_destination_clear(ts_destination *destination, ts_outputs *outputs, ts_error *error)
{
    if (ts_checkpoint_check_name(destination->file, error))
        return error->status;
    for (int i = 0; i < destination->count; i++)
        if (ts_atomic_file_clear(destination->file + i, error))
            return error->status;
    destination->writing = true;
    ts_checkpoint_remove(destination->file);
    locate(destination, outputs);
    const ts_atomic_file *file = destination->file;
    int64_t bytes = 0;
    for (const ts_output *output = outputs->first; output; output = output->next, file += !outputs->folder) {
        bytes = ts_size_add(outputs->folder ? bytes : 0, least_bytes(output));
        if (ts_atomic_file_check_room(file, bytes, error))
            return error->status;
    }
    return TS_OK;
}

ts_status ts_destination_adopt(ts_destination *destination, ts_outputs *outputs, ts_error *error)
{
    if (ts_checkpoint_check_name(destination->file, error))
        return error->status;
    const bool released = ts_checkpoint_claim(destination->file);
    for (int i = 0; i < destination->count; i++) {
        if (ts_atomic_file_adopt(destination->file + i, released, error))
            return error->status;
    }
    locate(destination, outputs);
    return TS_OK;
}

ts_status ts_destination_check_names(const ts_destination *destination, ts_error *error)
{
    for (int i = 0; i < destination->count; i++)
        if (ts_atomic_file_check_name(destination->file + i, error))
            return error->status;
    return TS_OK;
}

ts_status ts_destination_sync(const ts_destination *destination, ts_error *error)
{
    for (int i = 0; i < destination->count; i++)
        if (ts_atomic_file_sync(destination->file + i, error))
            return error->status;
    return TS_OK;
}

void ts_destination_close(ts_destination *destination, bool resumable)
{
    ts_error lost; /* then the checkpoint is another job's */
    if (destination->writing && destination->file->disposable && !resumable &&
        ts_atomic_file_check_name(destination->file, &lost) == TS_OK)
        ts_checkpoint_remove(destination->file);
    for (int i = 0; i < destination->count; i++) {
        destination->file[i].disposable &= !resumable;
        ts_atomic_file_close(destination->file + i);
    }
    destination->count = 0;
}
