/* Where a job's files end up, and the partial files that stand for them until then. On the root. */
#pragma once

#include "io/fs/atomic_file.h"
#include "io/output/declared.h"

#include <sys/stat.h>

enum { TS_MAX_FILES = 2 };

/* One or two files, or a folder of any number. Starts zeroed but for its first two members. */
typedef struct {
    ts_atomic_file rules; /* what each of `file` starts as */
    bool dry_run;
    ts_atomic_file file[TS_MAX_FILES]; /* the checkpoint lies beside the first */
    int count;
    bool writing; /* any checkpoint is this job's own */
    bool released;
    struct stat at_release; /* of the output, or zeros */
} ts_destination;

/* Checks the outputs that it has not seen yet and, unless this is a dry run, opens their partial files. */
ts_status ts_destination_claim(ts_destination *destination, const ts_outputs *outputs, ts_error *error);

/* Gives up one output that was only claimed. Claiming it again fails if another job has written it meanwhile. */
void ts_destination_release(ts_destination *destination);

/* Fails if the outputs could not be written, now that the inputs are known. For a dry run. */
ts_status ts_destination_check(const ts_destination *destination, const ts_outputs *outputs, ts_error *error);

/* Each takes the partial files for this job, and tells the outputs where they are. The first empties them, and refuses
 * outputs that there is no room for; the second keeps what an earlier run wrote. */
ts_status ts_destination_clear(ts_destination *destination, ts_outputs *outputs, ts_error *error);
ts_status ts_destination_adopt(ts_destination *destination, ts_outputs *outputs, ts_error *error);

/* Fails if a partial file has been removed or replaced. */
ts_status ts_destination_check_names(const ts_destination *destination, ts_error *error);

ts_status ts_destination_sync(const ts_destination *destination, ts_error *error);

/* Removes the partial files and the checkpoint of a run that was not committed, unless it is `resumable`. */
void ts_destination_close(ts_destination *destination, bool resumable);
