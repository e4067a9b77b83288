#include "io/fs/atomic_file.h"

#include "io/hdf5/node.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static ts_status fail_to(const ts_staging *staging, const char *action, ts_error *error)
{
    return ts_fail(error, "%s: cannot %s: %s", staging->file, action, strerror(errno));
}

ts_status ts_staging_check(const char *file, bool force, ts_error *error)
{
    struct stat found;
    if (!*file)
        return ts_usage(error, "the output's name is empty");
    if (stat(file, &found) != 0)
        return TS_OK;
    if (ts_input_is_remembered(file))
        return ts_fail(error, "%s: is an input, and an input is never overwritten; choose another output", file);
    if (!S_ISREG(found.st_mode))
        return ts_fail(error, "%s: is %s; the output must be a file", file,
                       S_ISDIR(found.st_mode) ? "a folder" : "not a regular file");
    return force ? TS_OK : ts_fail(error, "%s: already exists; pass --force to replace it", file);
}

ts_status ts_staging_check_folder(const char *file, ts_error *error)
{
    char copy[TS_MAX_NAME];
    snprintf(copy, sizeof copy, "%s", file);
    if (access(dirname(copy), W_OK | X_OK) != 0)
        return ts_fail(error, "%s: cannot create it: %s", file, strerror(errno));
    return TS_OK;
}

ts_status ts_staging_open(ts_staging *staging, const char *file, bool force, ts_error *error)
{
    struct stat named;
    struct stat locked;
    *staging = (ts_staging){.force = force};
    if (ts_staging_check(file, force, error))
        return error->status;
    if (lstat(file, &named) != 0 || !S_ISLNK(named.st_mode) || !realpath(file, staging->file))
        snprintf(staging->file, sizeof staging->file, "%s", file);
    snprintf(staging->partial, sizeof staging->partial, "%s.partial", staging->file);

    staging->descriptor = open(staging->partial, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (staging->descriptor < 0)
        return fail_to(staging, "create it", error);
    staging->open = true;
    /* This kind of lock outlives HDF5's own opening and closing of the file. It is on a byte far past any data, which
     * MPI-IO locks for itself. The name is looked up again, in case the job that held the lock has just committed. */
    struct flock claim = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = (off_t)1 << 62, .l_len = 1};
    const bool held = fcntl(staging->descriptor, F_OFD_SETLK, &claim) != 0 && (errno == EAGAIN || errno == EACCES);
    if (held || fstat(staging->descriptor, &locked) != 0 || stat(staging->partial, &named) != 0 ||
        named.st_ino != locked.st_ino)
        return ts_fail(error, "%s: another job is writing it", file);
    staging->disposable = locked.st_size == 0;
    return TS_OK;
}

ts_status ts_staging_clear(ts_staging *staging, ts_error *error)
{
    if (ts_staging_check(staging->file, staging->force, error) || ts_staging_check(staging->partial, true, error))
        return error->status;
    staging->disposable = true;
    return ftruncate(staging->descriptor, 0) == 0 ? TS_OK : fail_to(staging, "write it", error);
}

ts_status ts_staging_write(ts_staging *staging, const void *bytes, int64_t size, ts_error *error)
{
    for (int64_t done = 0; done < size;) {
        const ssize_t wrote = write(staging->descriptor, (const char *)bytes + done, (size_t)(size - done));
        if (wrote < 0 && errno != EINTR)
            return fail_to(staging, "write it", error);
        done += ts_max(wrote, 0);
    }
    return TS_OK;
}

ts_status ts_staging_check_room(const ts_staging *staging, int64_t bytes, ts_error *error)
{
    struct statvfs disk;
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < (rlim_t)bytes)
        return ts_fail(error, "%s: needs %" PRId64 " bytes, past the file size limit (ulimit -f) of %" PRId64 ": %s",
                       staging->file, bytes, (int64_t)limit.rlim_cur, strerror(EFBIG));
    if (fstatvfs(staging->descriptor, &disk) == 0 && disk.f_blocks > 0 &&
        disk.f_bfree * disk.f_frsize < (uint64_t)bytes)
        return ts_fail(error, "%s: needs %" PRId64 " bytes, but its disk has %" PRId64 " free: %s", staging->file,
                       bytes, (int64_t)(disk.f_bfree * disk.f_frsize), strerror(ENOSPC));
    return TS_OK;
}

ts_status ts_staging_sync(const ts_staging *staging, ts_error *error)
{
    return fsync(staging->descriptor) == 0 ? TS_OK : fail_to(staging, "sync it", error);
}

ts_status ts_staging_commit(ts_staging *staging, ts_error *error)
{
    if (ts_staging_sync(staging, error) || ts_staging_check(staging->file, staging->force, error))
        return error->status;
    if (rename(staging->partial, staging->file) != 0)
        return fail_to(staging, "rename its partial file", error);
    staging->disposable = false;

    /* The new name is durable once its folder is. Some file systems cannot sync one, which leaves the file whole. */
    char copy[sizeof staging->file];
    const int folder = open(dirname(memcpy(copy, staging->file, sizeof copy)), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return TS_OK;
}

void ts_staging_close(ts_staging *staging)
{
    if (staging->disposable)
        unlink(staging->partial);
    if (staging->open)
        close(staging->descriptor);
    *staging = (ts_staging){0};
}
