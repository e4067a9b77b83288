/* Whole output or none: a file is written as NAME.partial, synced, and only then renamed to NAME. A lock on the partial
 * file keeps two jobs from writing one output. */
#pragma once

#include "io/fs/inputs.h"

/* Starts zeroed. */
typedef struct {
    char file[4096];         /* where the output ends up, past any symbolic link */
    char partial[4096 + 16]; /* what to write to, by this name or through `descriptor` */
    ts_inputs *inputs;       /* none of which it may replace; borrowed */
    int descriptor;
    bool open, force;
    bool disposable; /* the partial file holds no earlier run's work, so ts_atomic_file_close removes it */
} ts_atomic_file;

/* Refuses a `file` that is an input or not a regular file and, without `force`, one that exists. */
ts_status ts_atomic_file_check(ts_inputs *inputs, const char *file, bool force, ts_error *error);

/* Refuses a `file` whose folder is missing or cannot be written, without creating anything. */
ts_status ts_atomic_file_check_folder(const char *file, ts_error *error);

/* Checks `file`, then creates and locks its partial file. One that an earlier run left is kept as it is. */
ts_status ts_atomic_file_open(ts_atomic_file *atomic, ts_inputs *inputs, const char *file, bool force, ts_error *error);

/* Empties the partial file. Call it before writing, once the inputs are open. */
ts_status ts_atomic_file_clear(ts_atomic_file *atomic, ts_error *error);

ts_status ts_atomic_file_write(ts_atomic_file *atomic, const void *bytes, int64_t size, ts_error *error);

/* Refuses at once an output that its file system, or the limit on file sizes, has no room for. */
ts_status ts_atomic_file_check_room(const ts_atomic_file *atomic, int64_t bytes, ts_error *error);

ts_status ts_atomic_file_sync(const ts_atomic_file *atomic, ts_error *error);

/* Makes a new name durable by syncing its folder. Some file systems cannot, which leaves the file whole. */
void ts_sync_parent(const char *path);

/* Syncs the partial file and gives it the output's name. */
ts_status ts_atomic_file_commit(ts_atomic_file *atomic, ts_error *error);

/* Unlocks, and removes a disposable partial file that was not committed. */
void ts_atomic_file_close(ts_atomic_file *atomic);
