/* An output that is a folder of files, with no folders below it. */
#pragma once

#include "io/fs/inputs.h"

#include <limits.h>

/* Says whether the file at `path`, called `name`, is one that such an output holds, and so may go with it. `path`
 * is NULL for a file that may be unfinished, which only its name can speak for. */
typedef bool ts_member_predicate(const char *path, const char *name);

/* Refuses a folder that holds an input or anything that `is_member` rejects, and says whether it is `empty` or missing.
 * An `unfinished` one may also hold its members' partial files and checkpoints. */
ts_status ts_folder_check(ts_inputs *inputs, const char *folder, ts_member_predicate *is_member, bool unfinished,
                          bool *empty, ts_error *error);

/* Calls `visit` on the name of each entry of an open folder, until it returns false. Says whether none did. */
bool ts_folder_visit(int folder, bool (*visit)(const char *name, void *context), void *context);

/* Removes a file, or a folder with its files. */
void ts_remove(const char *path);

typedef struct {
    char text[PATH_MAX + 64];
} ts_unique_name;

/* A random name in the folder of `path`, which no other process will choose. */
ts_unique_name ts_unique_name_beside(const char *path);

/* Fails unless the process may open that many files at once, each so many `times`. */
ts_status ts_folder_check_descriptors(int64_t files, int times, ts_error *error);
