#include "io/fs/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static ts_status fail_to(const ts_atomic_file *atomic, const char *action, ts_error *error)
{
    return ts_fail(error, "%s: cannot %s: %s", atomic->file, action, strerror(errno));
}

ts_status ts_atomic_file_check(ts_inputs *inputs, const char *file, bool force, ts_error *error)
{
    struct stat found;
    if (!*file)
        return ts_invalid(error, "the output's name is empty");
    if (stat(file, &found) != 0)
        return TS_OK;
    if (ts_inputs_contain(inputs, file))
        return ts_fail(error, "%s: is an input, and an input is never overwritten; choose another output", file);
    if (!S_ISREG(found.st_mode))
        return ts_fail(error, "%s: is %s; the output must be a file", file,
                       S_ISDIR(found.st_mode) ? "a folder" : "not a regular file");
    return force ? TS_OK : ts_fail(error, "%s: already exists; pass " TS_PARAM(force) " to replace it", file);
}

ts_status ts_atomic_file_check_folder(const char *file, ts_error *error)
{
    char copy[TS_MAX_NAME];
    snprintf(copy, sizeof copy, "%s", file);
    if (access(dirname(copy), W_OK | X_OK) != 0)
        return ts_fail(error, "%s: cannot create it: %s", file, strerror(errno));
    return TS_OK;
}

ts_status ts_atomic_file_open(ts_atomic_file *atomic, ts_inputs *inputs, const char *file, bool force, ts_error *error)
{
    struct stat named;
    struct stat locked;
    *atomic = (ts_atomic_file){.inputs = inputs, .force = force};
    if (ts_atomic_file_check(inputs, file, force, error))
        return error->status;
    if (lstat(file, &named) != 0 || !S_ISLNK(named.st_mode) || !realpath(file, atomic->file))
        snprintf(atomic->file, sizeof atomic->file, "%s", file);
    snprintf(atomic->partial, sizeof atomic->partial, "%s.partial", atomic->file);

    atomic->descriptor = open(atomic->partial, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (atomic->descriptor < 0)
        return fail_to(atomic, "create it", error);
    atomic->open = true;
    /* This kind of lock outlives HDF5's own opening and closing of the file. It is on a byte far past any data, which
     * MPI-IO locks for itself. The name is looked up again, in case the job that held the lock has just committed. */
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = (off_t)1 << 62, .l_len = 1};
    const bool taken = fcntl(atomic->descriptor, F_OFD_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES);
    if (taken || fstat(atomic->descriptor, &locked) != 0 || stat(atomic->partial, &named) != 0 ||
        named.st_ino != locked.st_ino)
        return ts_fail(error, "%s: another job is writing it", file);
    atomic->disposable = locked.st_size == 0;
    return TS_OK;
}

ts_status ts_atomic_file_clear(ts_atomic_file *atomic, ts_error *error)
{
    if (ts_atomic_file_check(atomic->inputs, atomic->file, atomic->force, error) ||
        ts_atomic_file_check(atomic->inputs, atomic->partial, true, error))
        return error->status;
    atomic->disposable = true;
    return ftruncate(atomic->descriptor, 0) == 0 ? TS_OK : fail_to(atomic, "write it", error);
}

ts_status ts_atomic_file_write(ts_atomic_file *atomic, const void *bytes, int64_t size, ts_error *error)
{
    for (int64_t done = 0; done < size;) {
        const ssize_t wrote = write(atomic->descriptor, (const char *)bytes + done, (size_t)(size - done));
        if (wrote < 0 && errno != EINTR)
            return fail_to(atomic, "write it", error);
        done += ts_max(wrote, 0);
    }
    return TS_OK;
}

ts_status ts_atomic_file_check_room(const ts_atomic_file *atomic, int64_t bytes, ts_error *error)
{
    struct statvfs disk;
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < (rlim_t)bytes)
        return ts_fail(error, "%s: needs %" PRId64 " bytes, past the file size limit (ulimit -f) of %" PRId64 ": %s",
                       atomic->file, bytes, (int64_t)limit.rlim_cur, strerror(EFBIG));
    if (fstatvfs(atomic->descriptor, &disk) == 0 && disk.f_blocks > 0 && disk.f_bfree * disk.f_frsize < (uint64_t)bytes)
        return ts_fail(error, "%s: needs %" PRId64 " bytes, but its disk has %" PRId64 " free: %s", atomic->file, bytes,
                       (int64_t)(disk.f_bfree * disk.f_frsize), strerror(ENOSPC));
    return TS_OK;
}

ts_status ts_atomic_file_sync(const ts_atomic_file *atomic, ts_error *error)
{
    return fsync(atomic->descriptor) == 0 ? TS_OK : fail_to(atomic, "sync it", error);
}

void ts_sync_parent(const char *path)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    const int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

ts_status ts_atomic_file_commit(ts_atomic_file *atomic, ts_error *error)
{
    if (ts_atomic_file_sync(atomic, error) || ts_atomic_file_check(atomic->inputs, atomic->file, atomic->force, error))
        return error->status;
    if (rename(atomic->partial, atomic->file) != 0)
        return fail_to(atomic, "rename its partial file", error);
    atomic->disposable = false;
    ts_sync_parent(atomic->file);
    return TS_OK;
}

void ts_atomic_file_close(ts_atomic_file *atomic)
{
    if (atomic->disposable)
        unlink(atomic->partial);
    if (atomic->open)
        close(atomic->descriptor);
    *atomic = (ts_atomic_file){0};
}
