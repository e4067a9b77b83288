#include "io/fs/atomic_dir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATH_BYTES = 4096 + 512 };

static bool is_member(const char *file, const char *const *members)
{
    for (; *members; members++) {
        const size_t length = strlen(*members);
        if (strncmp(file, *members, length) == 0 && (!file[length] || strcmp(file + length, ".partial") == 0))
            return true;
    }
    return false;
}

ts_status ts_atomic_dir_check(ts_inputs *inputs, const char *name, const char *const *members, bool force,
                              ts_error *error)
{
    if (!*name)
        return ts_invalid(error, "the output's name is empty");
    DIR *listing = opendir(name);
    if (!listing)
        return errno == ENOENT ? TS_OK : ts_fail(error, "%s: cannot be the output folder: %s", name, strerror(errno));
    ts_status status = TS_OK;
    bool empty = true;
    for (const struct dirent *entry; status == TS_OK && (entry = readdir(listing));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        char path[PATH_BYTES];
        snprintf(path, sizeof path, "%s/%s", name, entry->d_name);
        empty = false;
        if (is_member(entry->d_name, members))
            status = ts_atomic_file_check(inputs, path, true, error);
        else
            status = ts_fail(error, "%s: holds %s, which would be lost; choose a new folder", name, entry->d_name);
    }
    closedir(listing);
    if (status == TS_OK && !empty && !force)
        status = ts_fail(error, "%s: already exists; pass " TS_PARAM(force) " to replace it", name);
    return status;
}

static void remove_members(const char *name, const char *const *members)
{
    for (; *members; members++) {
        char path[PATH_BYTES];
        snprintf(path, sizeof path, "%s/%s", name, *members);
        unlink(path);
        snprintf(path, sizeof path, "%s/%s.partial", name, *members);
        unlink(path);
    }
}

ts_status ts_atomic_dir_open(ts_atomic_dir *dir, ts_inputs *inputs, const char *name, const char *const *members,
                             bool force, ts_error *error)
{
    *dir = (ts_atomic_dir){.members = members, .inputs = inputs, .force = force};
    if (ts_atomic_dir_check(inputs, name, members, force, error))
        return error->status;
    if (!realpath(name, dir->name))
        snprintf(dir->name, sizeof dir->name, "%s", name);
    for (size_t length = strlen(dir->name); length > 1 && dir->name[length - 1] == '/';)
        dir->name[--length] = 0;
    snprintf(dir->partial, sizeof dir->partial, "%s.partial", dir->name);

    if (mkdir(dir->partial, 0777) != 0 && errno != EEXIST)
        return ts_fail(error, "%s: cannot create it: %s", name, strerror(errno));
    const int descriptor = open(dir->partial, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return ts_fail(error, "%s: cannot write in it: %s", dir->partial, strerror(errno));
    const bool taken = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (taken || ts_atomic_dir_check(inputs, dir->partial, members, true, error)) {
        close(descriptor);
        return taken ? ts_fail(error, "%s: another job is writing it", name) : TS_FAILED;
    }
    dir->descriptor = descriptor;
    dir->open = true;
    remove_members(dir->partial, members);
    return TS_OK;
}

ts_status ts_atomic_dir_add(const ts_atomic_dir *dir, const char *member, ts_atomic_file *atomic, ts_error *error)
{
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", dir->partial, member);
    return ts_atomic_file_open(atomic, dir->inputs, path, false, error) ? error->status
                                                                        : ts_atomic_file_clear(atomic, error);
}

ts_status ts_atomic_dir_commit(ts_atomic_dir *dir, ts_error *error)
{
    if (ts_atomic_dir_check(dir->inputs, dir->name, dir->members, dir->force, error))
        return error->status;
    /* A rename replaces only an empty folder, and cluster file systems cannot exchange two. So an earlier output steps
     * aside first, and at no moment does the name stand for a mixture of old and new. */
    char old[sizeof dir->name + 32];
    snprintf(old, sizeof old, "%s.replaced-%d", dir->name, getpid());
    const bool replacing = rename(dir->name, old) == 0;
    if (rename(dir->partial, dir->name) != 0) {
        const ts_status status = ts_fail(error, "%s: cannot rename its partial folder: %s", dir->name, strerror(errno));
        if (replacing)
            rename(old, dir->name);
        return status;
    }
    ts_sync_parent(dir->name);
    if (replacing) {
        remove_members(old, dir->members);
        rmdir(old);
    }
    close(dir->descriptor);
    dir->open = false;
    return TS_OK;
}

void ts_atomic_dir_close(ts_atomic_dir *dir)
{
    if (dir->open) {
        remove_members(dir->partial, dir->members);
        rmdir(dir->partial);
        close(dir->descriptor);
    }
    *dir = (ts_atomic_dir){0};
}
