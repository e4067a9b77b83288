/* Where a job's files end up, and the partial files that stand for them until then. On the root. */
#pragma once

#include "io/fs/atomic_file.h"
#include "io/output/declared.h"

enum { TS_MAX_FILES = 2 };

/* Starts zeroed but for its first three members. */
typedef struct {
    ts_inputs *inputs;
    bool force, dry_run;
    ts_atomic_file file[TS_MAX_FILES];
    int count;
} ts_destination;

/* Checks the outputs that it has not seen yet and, unless this is a dry run, opens their partial files. */
ts_status ts_destination_claim(ts_destination *destination, ts_outputs *outputs, ts_error *error);

/* The name that the job's checkpoint lies beside. */
static inline const char *ts_destination_name(const ts_destination *destination)
{
    return destination->file->file;
}

/* Empties the partial files, and refuses outputs that there is no room for. */
ts_status ts_destination_clear(ts_destination *destination, const ts_outputs *outputs, ts_error *error);

ts_status ts_destination_sync(const ts_destination *destination, ts_error *error);
ts_status ts_destination_commit(ts_destination *destination, ts_error *error);

/* Removes the partial files and the checkpoint of a run that was not committed, unless it is `resumable`. */
void ts_destination_close(ts_destination *destination, bool resumable);
