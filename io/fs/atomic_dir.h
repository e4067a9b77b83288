/* Whole output or none, for a folder: its files are written in NAME.partial, which is then renamed to NAME. */
#pragma once

#include "io/fs/atomic_file.h"

/* Starts zeroed. */
typedef struct {
    char name[4096];            /* past any symbolic link */
    char partial[4096 + 16];    /* locked while `open` */
    const char *const *members; /* every file name that such a folder may hold, and NULL; borrowed */
    ts_inputs *inputs;          /* none of which it may hold; borrowed */
    int descriptor;
    bool open, force;
} ts_atomic_dir;

/* Refuses a folder that holds an input or anything but `members` and, without `force`, one that is not empty. */
ts_status ts_atomic_dir_check(ts_inputs *inputs, const char *name, const char *const *members, bool force,
                              ts_error *error);

/* Checks the folder, then creates, locks and empties its partial one. */
ts_status ts_atomic_dir_open(ts_atomic_dir *dir, ts_inputs *inputs, const char *name, const char *const *members,
                             bool force, ts_error *error);

/* Starts one of the members, for the caller to write, commit and close. */
ts_status ts_atomic_dir_add(const ts_atomic_dir *dir, const char *member, ts_atomic_file *atomic, ts_error *error);

/* Gives the partial folder the output's name, in place of any earlier output. */
ts_status ts_atomic_dir_commit(ts_atomic_dir *dir, ts_error *error);

/* Removes a partial folder that was not committed. */
void ts_atomic_dir_close(ts_atomic_dir *dir);
