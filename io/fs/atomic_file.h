/* Whole output or none: a file or a folder is written as NAME.partial, synced, and only then renamed to NAME.
 *
 * A lock on the partial file turns a second job away early, but not every file system has locks, so nothing relies on
 * it. A job writes only into a file that it made, or that its maker has released; it reaches that file through its
 * descriptor; and it commits only after taking the file under a name that no other job knows. */
#pragma once

#include "io/fs/folder.h"

#include <limits.h>

/* Starts zeroed but for its first three members. */
typedef struct {
    ts_inputs *inputs;              /* none of which it may replace; borrowed */
    bool force;                     /* it may replace an output that exists, and then keeps its permissions */
    ts_member_predicate *is_member; /* set for a folder */

    char file[PATH_MAX];         /* where the output ends up, past any symbolic link */
    char partial[PATH_MAX + 16]; /* the name that other processes reach it by */
    char own[32];                /* a name of this very file, whatever becomes of that one */
    int descriptor;
    bool open;
    bool owned;      /* no other job writes into it */
    bool disposable; /* it holds no earlier run's work, so closing removes it */
} ts_atomic_file;

/* Refuses a `name` that is an input or the wrong kind of file and, without `force`, one that exists. */
ts_status ts_atomic_file_check(const ts_atomic_file *atomic, const char *name, ts_error *error);

/* The same, and refuses a name whose folder is missing or cannot be written. Creates nothing. */
ts_status ts_atomic_file_check_writable(const ts_atomic_file *atomic, const char *name, ts_error *error);

/* Checks `name`, and opens its partial file. One that an earlier run left is kept as it is. If another job holds
 * it, tries again for five seconds. */
ts_status ts_atomic_file_open(ts_atomic_file *atomic, const char *name, ts_error *error);

/* Before writing, and once the inputs are open, a job calls one of these two. The first makes the partial file empty.
 * The second keeps its contents, which it copies unless their writer is known to have `released` them. */
ts_status ts_atomic_file_clear(ts_atomic_file *atomic, ts_error *error);
ts_status ts_atomic_file_adopt(ts_atomic_file *atomic, bool released, ts_error *error);

/* Opens and clears a file in an open folder, for the caller to write, commit and close. */
ts_status ts_atomic_file_open_member(ts_atomic_file *member, const ts_atomic_file *folder, const char *name,
                                     ts_error *error);

ts_status ts_atomic_file_write(ts_atomic_file *atomic, const void *bytes, int64_t size, ts_error *error);

/* Refuses at once an output that its file system, or the limit on file sizes, has no room for. */
ts_status ts_atomic_file_check_room(const ts_atomic_file *atomic, int64_t bytes, ts_error *error);

/* NFS has only one kind of lock, so there MPI-IO's lock on the whole file would wait for ever for this one's. */
void ts_atomic_file_allow_mpi_io(const ts_atomic_file *atomic);

/* Fails if `partial` no longer names this file. */
ts_status ts_atomic_file_check_name(const ts_atomic_file *atomic, ts_error *error);

ts_status ts_atomic_file_sync(const ts_atomic_file *atomic, ts_error *error);

/* Syncs `count` partial files and gives them their outputs' names, all or none. At no moment does a new one stand
 * beside an old one, and the first appears last. Fails if an input has changed since it was opened. */
ts_status ts_atomic_file_commit(ts_atomic_file *atomics, int count, ts_error *error);

/* Removes a disposable partial file that was not committed. Safe in a signal handler, unless a folder has files. */
void ts_atomic_file_discard(const ts_atomic_file *atomic);

/* Discards and unlocks. */
void ts_atomic_file_close(ts_atomic_file *atomic);
