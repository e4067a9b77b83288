#include "io/fs/inputs.h"

#include "core/batch/codec.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    dev_t device;
    ino_t inode;
} file_id;

/* The caller holds the lock. */
static bool is_recorded(const ts_inputs *inputs, const struct stat *file)
{
    const file_id *known = inputs->files.data;
    for (int64_t i = 0; i < inputs->files.size / (int64_t)sizeof *known; i++)
        if (known[i].device == file->st_dev && known[i].inode == file->st_ino)
            return true;
    return false;
}

ts_status ts_inputs_add(ts_inputs *inputs, const char *file, ts_error *error)
{
    struct stat found;
    if (stat(file, &found) != 0 || access(file, R_OK) != 0)
        return ts_fail(error, "%s: %s", file, strerror(errno));
    if (S_ISDIR(found.st_mode))
        return ts_fail(error, "%s: is a folder, not a file", file);
    if (!inputs)
        return TS_OK;
    ts_status status = TS_OK;
    pthread_mutex_lock(&inputs->lock);
    if (!is_recorded(inputs, &found)) {
        const int64_t version[] = {found.st_size, found.st_mtim.tv_sec, found.st_mtim.tv_nsec};
        inputs->fingerprint = ts_crc32(inputs->fingerprint, version, sizeof version);
        status = ts_buffer_append(&inputs->files, &(file_id){found.st_dev, found.st_ino}, sizeof(file_id), error);
    }
    pthread_mutex_unlock(&inputs->lock);
    return status;
}

bool ts_inputs_contain(ts_inputs *inputs, const char *file)
{
    struct stat found;
    if (!inputs || stat(file, &found) != 0)
        return false;
    pthread_mutex_lock(&inputs->lock);
    const bool recorded = is_recorded(inputs, &found);
    pthread_mutex_unlock(&inputs->lock);
    return recorded;
}

uint32_t ts_inputs_fingerprint(ts_inputs *inputs)
{
    pthread_mutex_lock(&inputs->lock);
    const uint32_t fingerprint = inputs->fingerprint;
    pthread_mutex_unlock(&inputs->lock);
    return fingerprint;
}

void ts_inputs_free(ts_inputs *inputs)
{
    ts_buffer_free(&inputs->files);
    inputs->fingerprint = 0;
}

bool ts_has_extension(const char *name, const char *extension)
{
    const char *dot = strrchr(name, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

ts_status ts_input_split(const char *input, char file[TS_MAX_NAME], const char **path, ts_error *error)
{
    *path = NULL;
    if (strlen(input) >= TS_MAX_NAME)
        return ts_fail(error, "%.60s...: the name is longer than %d bytes", input, TS_MAX_NAME - 1);
    if (access(input, F_OK) != 0)
        for (const char *at = strstr(input, ":/"); at; at = strstr(at + 1, ":/"))
            *path = at + 1;
    snprintf(file, TS_MAX_NAME, "%.*s", *path ? (int)(*path - 1 - input) : TS_MAX_NAME - 1, input);
    return TS_OK;
}
