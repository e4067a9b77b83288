#include "app/run/destination.h"

#include "io/output/checkpoint.h"
#include "io/output/writer.h"

#include <stdio.h>

static ts_status claim(ts_destination *destination, ts_output *output, ts_atomic_file *file, ts_error *error)
{
    ts_inputs *inputs = destination->inputs;
    if (ts_atomic_file_check(inputs, output->file, true, error) || ts_writer_check_group(output, error) ||
        ts_atomic_file_check(inputs, output->file, destination->force, error))
        return error->status;
    if (destination->dry_run)
        return TS_OK;
    if (ts_atomic_file_open(file, inputs, output->file, destination->force, error))
        return error->status;
    snprintf(output->partial, sizeof output->partial, "%s", file->partial);
    return TS_OK;
}

ts_status ts_destination_claim(ts_destination *destination, ts_outputs *outputs, ts_error *error)
{
    int index = 0;
    for (ts_output *output = outputs->first; output; output = output->next, index++) {
        if (index == TS_MAX_FILES)
            return ts_fail(error, "%s: a job writes at most %d files", output->file, TS_MAX_FILES);
        if (index == destination->count && claim(destination, output, destination->file + destination->count++, error))
            return error->status;
    }
    return TS_OK;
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

ts_status ts_destination_clear(ts_destination *destination, const ts_outputs *outputs, ts_error *error)
{
    for (int i = 0; i < destination->count; i++)
        if (ts_atomic_file_clear(destination->file + i, error))
            return error->status;
    ts_checkpoint_remove(ts_destination_name(destination));
    const ts_atomic_file *file = destination->file;
    for (const ts_output *output = outputs->first; output; output = output->next)
        if (ts_atomic_file_check_room(file++, least_bytes(output), error))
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

ts_status ts_destination_commit(ts_destination *destination, ts_error *error)
{
    for (int i = 0; i < destination->count; i++)
        if (ts_atomic_file_commit(destination->file + i, error))
            return error->status;
    return TS_OK;
}

void ts_destination_close(ts_destination *destination, bool resumable)
{
    if (destination->file->disposable && !resumable)
        ts_checkpoint_remove(ts_destination_name(destination));
    for (int i = 0; i < destination->count; i++) {
        destination->file[i].disposable &= !resumable;
        ts_atomic_file_close(destination->file + i);
    }
}
