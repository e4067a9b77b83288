/* The files that a run reads, so that no output replaces one and a resumed run notices a change. */
#pragma once

#include "core/base/memory.h"

#include <pthread.h>

/* Starts zeroed; threads may share it. Whatever opens a file by name takes one, or NULL to record nothing. */
typedef struct {
    pthread_mutex_t lock;
    ts_buffer files; /* the device and inode of each */
    uint32_t fingerprint;
} ts_inputs;

/* Records a file that is about to be read. Fails, naming the cause, if it is missing, unreadable or a folder. */
ts_status ts_inputs_add(ts_inputs *inputs, const char *file, ts_error *error);

/* Whether `file` has been recorded, under any name. */
bool ts_inputs_contain(ts_inputs *inputs, const char *file);

/* A CRC-32 of the recorded files' sizes and modification times, in the order in which they were added. */
uint32_t ts_inputs_fingerprint(ts_inputs *inputs);

void ts_inputs_free(ts_inputs *inputs);

/* Whether a name ends in `extension`, such as ".npy", in any letter case. */
bool ts_has_extension(const char *name, const char *extension);

/* Splits "FILE" or "FILE:/path" at the last ":/", unless a file has the whole name. `path` is NULL if there is none. */
ts_status ts_input_split(const char *input, char file[TS_MAX_NAME], const char **path, ts_error *error);
