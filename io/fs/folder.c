#include "io/fs/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

bool ts_folder_visit(int folder, bool (*visit)(const char *name, void *context), void *context)
{
    const int descriptor = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = descriptor < 0 ? NULL : fdopendir(descriptor);
    bool going = listing != NULL;
    for (const struct dirent *entry; going && (entry = readdir(listing));)
        going = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 || visit(entry->d_name, context);
    if (listing)
        closedir(listing);
    return going;
}

typedef struct {
    ts_inputs *inputs;
    const char *folder;
    ts_member_predicate *is_member;
    bool unfinished, empty;
    ts_error *error;
} inspection;

static bool may_go(const char *name, void *context)
{
    inspection *self = context;
    char path[PATH_MAX + NAME_MAX + 2];
    struct stat found;
    snprintf(path, sizeof path, "%s/%s", self->folder, name);
    self->empty = false;
    const bool working =
        self->unfinished && (ts_has_extension(name, ".partial") || ts_has_extension(name, ".checkpoint"));
    if (ts_inputs_refuse(self->inputs, path, self->error))
        return false;
    if (lstat(path, &found) == 0 && !S_ISDIR(found.st_mode) &&
        (working || self->is_member(self->unfinished ? NULL : path, name)))
        return true;
    return !ts_fail(self->error, "%s: holds %s, which would be lost; choose a new folder", self->folder, name);
}

ts_status ts_folder_check(ts_inputs *inputs, const char *folder, ts_member_predicate *is_member, bool unfinished,
                          bool *empty, ts_error *error)
{
    *empty = true;
    const int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT ? TS_OK : ts_fail(error, "%s: cannot be the output folder: %s", folder, strerror(errno));
    inspection self = {inputs, folder, is_member, unfinished, true, error};
    ts_error_set(error, TS_FAILED, "%s: cannot list it", folder);
    const bool passed = ts_folder_visit(descriptor, may_go, &self);
    close(descriptor);
    *empty = self.empty;
    return passed ? TS_OK : TS_FAILED;
}

static bool unlink_member(const char *name, void *folder)
{
    unlinkat(*(const int *)folder, name, 0);
    return true;
}

void ts_remove(const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder >= 0) {
        ts_folder_visit(folder, unlink_member, &folder);
        close(folder);
    }
    remove(path);
}

ts_unique_name ts_unique_name_beside(const char *path)
{
    uint64_t number = (uint64_t)getpid();
    (void)!getrandom(&number, sizeof number, 0);
    const char *slash = strrchr(path, '/');
    ts_unique_name name;
    snprintf(name.text, sizeof name.text, "%.*streeslice-%016" PRIx64 ".partial", slash ? (int)(slash + 1 - path) : 0,
             path, number);
    return name;
}

ts_status ts_folder_check_descriptors(int64_t files, int times, ts_error *error)
{
    enum { OTHERS = 32 };
    const rlim_t needed = (rlim_t)(files * times + OTHERS);
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= needed)
        return TS_OK;
    return ts_fail(error, "its %" PRId64 " files need a limit of %ju open files, but `ulimit -Hn` is %ju", files,
                   (uintmax_t)needed, (uintmax_t)limit.rlim_max);
}
