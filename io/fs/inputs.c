/* The files that the process reads: the part of io/hdf5/node.h that is not about HDF5. */
#include "io/hdf5/node.h"

#include "core/batch/codec.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    dev_t device;
    ino_t inode;
} identity;

static ts_buffer identities;
static uint32_t fingerprint;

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

static bool is_remembered(const struct stat *file)
{
    const identity *known = identities.data;
    for (int64_t i = 0; i < identities.size / (int64_t)sizeof *known; i++)
        if (known[i].device == file->st_dev && known[i].inode == file->st_ino)
            return true;
    return false;
}

ts_status ts_input_remember(const char *file, ts_error *error)
{
    struct stat found;
    if (stat(file, &found) != 0 || access(file, R_OK) != 0)
        return ts_fail(error, "%s: %s", file, strerror(errno));
    if (S_ISDIR(found.st_mode))
        return ts_fail(error, "%s: is a folder, not a file", file);
    if (is_remembered(&found))
        return TS_OK;
    const int64_t version[] = {found.st_size, found.st_mtim.tv_sec, found.st_mtim.tv_nsec};
    fingerprint = ts_crc32(fingerprint, version, sizeof version);
    return ts_buffer_append(&identities, &(identity){found.st_dev, found.st_ino}, sizeof(identity), error);
}

bool ts_input_is_remembered(const char *file)
{
    struct stat found;
    return stat(file, &found) == 0 && is_remembered(&found);
}

uint32_t ts_inputs_fingerprint(void)
{
    return fingerprint;
}
