/* The files that a run reads, so that no output replaces one, and a change to one is noticed. */
#pragma once

#include "core/base/memory.h"

#include <pthread.h>

/* Starts zeroed; threads may share it. Whatever opens a file by name takes one, or NULL to record nothing. */
typedef struct {
    pthread_mutex_t lock;
    const char *output; /* borrowed; temporary files for reading them go beside it */
    ts_buffer files;    /* in the order in which they were added */
    bool reread;        /* what is opened now will be opened again, for another part or on another rank */
} ts_inputs;

/* Records a file that is about to be read. Fails, naming the cause, if it is missing, unreadable or a folder. */
ts_status ts_inputs_add(ts_inputs *inputs, const char *file, ts_error *error);

/* The same for a file that is read once from start to end, and so may be a pipe, or "-" for standard input. Those are
 * refused if they have been read already or will be `reread`, because a second reader would find them empty. */
ts_status ts_inputs_add_stream(ts_inputs *inputs, const char *file, ts_error *error);

/* The place among the recorded files of `name` or, for a folder, of the first one in it. -1 if there is none. */
int64_t ts_inputs_index(ts_inputs *inputs, const char *name);

/* Appends the files' names, each with a closing NUL. */
ts_status ts_inputs_list(ts_inputs *inputs, ts_buffer *names, ts_error *error);

/* Fails if `file`, which is about to be written or removed, has been recorded under any name. */
ts_status ts_inputs_refuse(ts_inputs *inputs, const char *file, ts_error *error);

/* Fails if a file has been written to or replaced since it was recorded. */
ts_status ts_inputs_check_unchanged(ts_inputs *inputs, ts_error *error);

/* Describes the files for a later run. A file that has not been touched is known by its inode and times. A copy can be
 * known only by its contents, so each call goes on with their CRC-32 for about `seconds`. */
ts_status ts_inputs_save(ts_inputs *inputs, double seconds, ts_buffer *saved, ts_error *error);

/* Fails, saying how, unless the files are those that were saved, or copies of them with the same modification time. */
ts_status ts_inputs_match(ts_inputs *inputs, const ts_buffer *saved, ts_error *error);

void ts_inputs_free(ts_inputs *inputs);

/* Reads the start of a file, and returns how many bytes that is. Leaves a pipe alone, since what is read from one is
 * gone. */
int64_t ts_input_peek(const char *file, void *bytes, size_t size);

/* Whether a name ends in `extension`, such as ".npy", in any letter case. */
bool ts_has_extension(const char *name, const char *extension);

/* Splits "FILE" or "FILE:/path" at the last ":/", unless a file has the whole name. `path` is NULL if there is none. */
ts_status ts_input_split(const char *input, char file[TS_MAX_NAME], const char **path, ts_error *error);
