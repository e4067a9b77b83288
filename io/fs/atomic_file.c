#include "io/fs/atomic_file.h"

#include "io/fs/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

enum { MOST_LINKS = 40, MOST_COMMITTED = 2, LOCK_WAIT_MS = 5000, LOCK_RETRY_MS = 100 };

static ts_status fail_to(const ts_atomic_file *atomic, const char *action, ts_error *error)
{
    return ts_fail(error, "%s: cannot %s: %s", atomic->file, action, strerror(errno));
}

/* Unlike realpath, this also follows a link whose target does not exist yet. */
static ts_status follow_links(const char *name, char file[PATH_MAX], ts_error *error)
{
    snprintf(file, PATH_MAX, "%s", name);
    for (int links = 0; links < MOST_LINKS; links++) {
        for (size_t length = strlen(file); length > 1 && file[length - 1] == '/';)
            file[--length] = '\0';
        char target[PATH_MAX] = "";
        if (readlink(file, target, sizeof target - 1) < 0)
            return TS_OK;
        const char *slash = target[0] == '/' ? NULL : strrchr(file, '/');
        const size_t kept = slash ? (size_t)(slash + 1 - file) : 0;
        if (kept + strlen(target) >= PATH_MAX)
            return ts_fail(error, "%s: %s", name, strerror(ENAMETOOLONG));
        memcpy(file + kept, target, strlen(target) + 1);
    }
    return ts_fail(error, "%s: %s", name, strerror(ELOOP));
}

static ts_status check_replaceable(const ts_atomic_file *atomic, const char *name, bool unfinished, bool *absent,
                                   ts_error *error)
{
    if (atomic->is_member)
        return ts_folder_check(atomic->inputs, name, atomic->is_member, unfinished, absent, error);
    struct stat found;
    *absent = stat(name, &found) != 0;
    if (*absent || S_ISREG(found.st_mode))
        return ts_inputs_refuse(atomic->inputs, name, error);
    return ts_fail(error, "%s: is %s; the output must be a file", name,
                   S_ISDIR(found.st_mode) ? "a folder" : "not a regular file");
}

ts_status ts_atomic_file_check(const ts_atomic_file *atomic, const char *name, ts_error *error)
{
    if (!*name)
        return ts_invalid(error, "the output's name is empty");
    if (strcmp(name, "-") == 0)
        return ts_invalid(error, "an output cannot go to standard output; name a file, or write ./- for one called -");
    if (!atomic->is_member && name[strlen(name) - 1] == '/')
        return ts_fail(error, "%s: is a folder; the output must be a file", name);
    bool absent;
    if (check_replaceable(atomic, name, false, &absent, error))
        return error->status;
    if (!absent && !atomic->force)
        return ts_fail(error, "%s: already exists; pass " TS_PARAM(force) " to replace it", name);
    return TS_OK;
}

ts_status ts_atomic_file_check_writable(const ts_atomic_file *atomic, const char *name, ts_error *error)
{
    char file[PATH_MAX];
    if (ts_atomic_file_check(atomic, name, error) || follow_links(name, file, error))
        return error->status;
    if (access(dirname(file), W_OK | X_OK) != 0)
        return ts_fail(error, "%s: cannot create it: %s", name, strerror(errno));
    return TS_OK;
}

static int open_existing(const ts_atomic_file *atomic, const char *name)
{
    return open(name, (atomic->is_member ? O_RDONLY | O_DIRECTORY : O_RDWR) | O_NOFOLLOW | O_CLOEXEC);
}

/* What replaces an output is private from the start, and gets that one's permissions before anything is in it.
 * A folder stays private until the commit, which is when its files get theirs. */
static int create(const ts_atomic_file *atomic, const char *name)
{
    const mode_t owner = atomic->is_member ? S_IRWXU : S_IRUSR | S_IWUSR;
    const mode_t mode = access(atomic->file, F_OK) == 0 ? owner : atomic->is_member ? 0777 : 0666;
    int descriptor = -1;
    if (!atomic->is_member)
        descriptor = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    else if (mkdir(name, mode) == 0)
        descriptor = open_existing(atomic, name);
    if (descriptor >= 0 && !atomic->is_member)
        ts_copy_permissions(atomic->file, descriptor, owner); /* if it fails, the file stays private */
    return descriptor;
}

/* A lock of this kind outlives HDF5's own opening and closing of the file, and is apart from those of MPI-IO. */
static bool locked_by_another(int descriptor)
{
    return flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

void ts_atomic_file_allow_mpi_io(const ts_atomic_file *atomic)
{
    struct statfs system;
    if (fstatfs(atomic->descriptor, &system) == 0 && system.f_type == NFS_SUPER_MAGIC && !atomic->is_member)
        flock(atomic->descriptor, LOCK_UN);
}

static bool names(const char *name, int descriptor)
{
    struct stat named;
    struct stat held;
    return lstat(name, &named) == 0 && fstat(descriptor, &held) == 0 && named.st_ino == held.st_ino;
}

static void hold(ts_atomic_file *atomic, int descriptor)
{
    if (atomic->open)
        close(atomic->descriptor);
    atomic->descriptor = descriptor;
    atomic->open = true;
    snprintf(atomic->own, sizeof atomic->own, "/proc/self/fd/%d", descriptor);
}

/* Leaves `atomic` closed if another job has the partial file. */
static ts_status try_to_open(ts_atomic_file *atomic, const char *name, ts_error *error)
{
    if (ts_atomic_file_check(atomic, name, error) || follow_links(name, atomic->file, error))
        return error->status;
    snprintf(atomic->partial, sizeof atomic->partial, "%s.partial", atomic->file);
    int descriptor = create(atomic, atomic->partial);
    const bool created = descriptor >= 0;
    if (!created && errno != EEXIST)
        return fail_to(atomic, "create it", error);
    if (!created && (descriptor = open_existing(atomic, atomic->partial)) < 0)
        return errno == ENOENT ? TS_OK
                               : ts_fail(error, "%s: cannot take over %s: %s", name, atomic->partial, strerror(errno));
    /* The name is looked up again, in case the job that held the lock has just committed. */
    if (locked_by_another(descriptor) || !names(atomic->partial, descriptor)) {
        close(descriptor);
        return TS_OK;
    }
    hold(atomic, descriptor);
    atomic->owned = atomic->disposable = created;
    return TS_OK;
}

/* A killed process keeps its lock until its last write or sync returns, and mpirun may end before that. */
ts_status ts_atomic_file_open(ts_atomic_file *atomic, const char *name, ts_error *error)
{
    for (int waited = 0; waited < LOCK_WAIT_MS; waited += LOCK_RETRY_MS) {
        const ts_status status = try_to_open(atomic, name, error);
        if (status || atomic->open)
            return status;
        nanosleep(&(struct timespec){.tv_nsec = LOCK_RETRY_MS * 1000000L}, NULL);
    }
    return ts_fail(error, "%s: another job is writing it", name);
}

/* A folder cannot be renamed over one that has files, and cluster file systems cannot exchange two. */
static bool move_aside(const char *name, ts_unique_name *aside)
{
    *aside = ts_unique_name_beside(name);
    if (rename(name, aside->text) == 0)
        return true;
    aside->text[0] = '\0';
    return errno == ENOENT;
}

/* Puts a new partial file in the place of one that another job made, and may be writing still. */
static ts_status renew(ts_atomic_file *atomic, bool keeps_contents, ts_error *error)
{
    const ts_unique_name fresh = ts_unique_name_beside(atomic->partial);
    ts_unique_name old = {""};
    const int descriptor = create(atomic, fresh.text);
    if (descriptor < 0)
        return fail_to(atomic, "create it", error);
    if (locked_by_another(descriptor) ||
        (keeps_contents && (!ts_copy_contents(atomic->descriptor, descriptor) || fsync(descriptor) != 0)) ||
        (atomic->is_member && !move_aside(atomic->partial, &old)) || rename(fresh.text, atomic->partial) != 0) {
        const ts_status status = fail_to(atomic, "take over its partial file", error);
        close(descriptor);
        ts_remove(fresh.text);
        return status;
    }
    hold(atomic, descriptor);
    ts_remove(old.text);
    return TS_OK;
}

static ts_status check_again(const ts_atomic_file *atomic, ts_error *error)
{
    bool absent;
    return ts_atomic_file_check(atomic, atomic->file, error)
               ? error->status
               : check_replaceable(atomic, atomic->partial, true, &absent, error);
}

ts_status ts_atomic_file_clear(ts_atomic_file *atomic, ts_error *error)
{
    const bool untouched = atomic->owned && atomic->disposable;
    if (check_again(atomic, error) || (!untouched && renew(atomic, false, error)))
        return error->status;
    atomic->owned = atomic->disposable = true;
    return TS_OK;
}

ts_status ts_atomic_file_adopt(ts_atomic_file *atomic, bool released, ts_error *error)
{
    if (check_again(atomic, error) || (!released && !atomic->owned && renew(atomic, true, error)))
        return error->status;
    atomic->owned = true;
    return ts_atomic_file_check_name(atomic, error);
}

ts_status ts_atomic_file_open_member(ts_atomic_file *member, const ts_atomic_file *folder, const char *name,
                                     ts_error *error)
{
    char path[sizeof folder->own + NAME_MAX + 1];
    snprintf(path, sizeof path, "%s/%s", folder->own, name);
    *member = (ts_atomic_file){folder->inputs};
    return ts_atomic_file_open(member, path, error) ? error->status : ts_atomic_file_clear(member, error);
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
    if (!atomic->is_member && getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < (rlim_t)bytes)
        return ts_fail(error, "%s: needs %" PRId64 " bytes, past the file size limit (ulimit -f) of %" PRId64 ": %s",
                       atomic->file, bytes, (int64_t)limit.rlim_cur, strerror(EFBIG));
    if (fstatvfs(atomic->descriptor, &disk) == 0 && disk.f_blocks > 0 && disk.f_bfree * disk.f_frsize < (uint64_t)bytes)
        return ts_fail(error, "%s: needs %" PRId64 " bytes, but its disk has %" PRId64 " free: %s", atomic->file, bytes,
                       (int64_t)(disk.f_bfree * disk.f_frsize), strerror(ENOSPC));
    return TS_OK;
}

static ts_status refuse_loss(const ts_atomic_file *atomic, ts_error *error)
{
    return ts_fail(error, "%s: its partial file was removed, or another job is writing it", atomic->file);
}

ts_status ts_atomic_file_check_name(const ts_atomic_file *atomic, ts_error *error)
{
    return names(atomic->partial, atomic->descriptor) ? TS_OK : refuse_loss(atomic, error);
}

static bool sync_member(const char *name, void *folder)
{
    const int member = openat(*(const int *)folder, name, O_RDONLY | O_CLOEXEC);
    const bool synced = member >= 0 && fsync(member) == 0;
    close(member);
    return synced;
}

/* Some file systems cannot sync a folder, which leaves its files whole. */
ts_status ts_atomic_file_sync(const ts_atomic_file *atomic, ts_error *error)
{
    int descriptor = atomic->descriptor;
    if (atomic->is_member && !ts_folder_visit(descriptor, sync_member, &descriptor))
        return fail_to(atomic, "sync it", error);
    return fsync(descriptor) == 0 || atomic->is_member ? TS_OK : fail_to(atomic, "sync it", error);
}

static bool take_first_name(const char *name, void *first)
{
    snprintf(first, NAME_MAX + 1, "%s", name);
    return false;
}

/* A file that replaces none takes the permissions of another in the old folder. */
static bool copy_member_permissions(const char *name, void *context)
{
    const ts_atomic_file *folder = context;
    char old[PATH_MAX + NAME_MAX + 2];
    snprintf(old, sizeof old, "%s/%s", folder->file, name);
    const int replaced = access(old, F_OK) == 0 ? -1 : open(folder->file, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (replaced >= 0) {
        ts_folder_visit(replaced, take_first_name, old + strlen(folder->file) + 1);
        close(replaced);
    }
    const int member = openat(folder->descriptor, name, O_RDONLY | O_CLOEXEC);
    const bool kept = member >= 0 && ts_copy_permissions(old, member, 0);
    close(member);
    return kept;
}

static ts_status make_ready(ts_atomic_file *atomic, ts_error *error)
{
    if (ts_atomic_file_check_name(atomic, error) || ts_atomic_file_check(atomic, atomic->file, error) ||
        ts_inputs_check_unchanged(atomic->inputs, error))
        return error->status;
    if ((atomic->is_member && !ts_folder_visit(atomic->descriptor, copy_member_permissions, atomic)) ||
        !ts_copy_permissions(atomic->file, atomic->descriptor, atomic->is_member ? S_IRWXU : 0))
        return fail_to(atomic, "keep its permissions", error);
    return ts_atomic_file_sync(atomic, error);
}

/* The names that one file passes through. Each is empty until it is in use. */
typedef struct {
    ts_unique_name taken, old;
    bool published;
} commit_state;

static ts_status publish(const ts_atomic_file *atomics, commit_state *states, int count, ts_error *error)
{
    for (int i = 0; i < count; i++) {
        if (!move_aside(atomics[i].partial, &states[i].taken))
            return fail_to(atomics + i, "rename its partial file", error);
        if (!names(states[i].taken.text, atomics[i].descriptor))
            return refuse_loss(atomics + i, error);
        flock(atomics[i].descriptor, LOCK_UN); /* or its first reader could be turned away */
    }
    for (int i = 0; i < count; i++)
        if ((count > 1 || atomics[i].is_member) && !move_aside(atomics[i].file, &states[i].old))
            return fail_to(atomics + i, "replace it", error);
    for (int i = count - 1; i >= 0; i--) {
        states[i].published = rename(states[i].taken.text, atomics[i].file) == 0;
        if (!states[i].published)
            return fail_to(atomics + i, "rename its partial file", error);
    }
    return TS_OK;
}

static void roll_back(const ts_atomic_file *atomics, const commit_state *states, int count)
{
    for (int i = 0; i < count; i++)
        rename(states[i].published ? atomics[i].file : states[i].taken.text, atomics[i].partial);
    for (int i = count - 1; i >= 0; i--)
        rename(states[i].old.text, atomics[i].file);
}

/* A new name is durable once its folder is. */
static void sync_parent(const char *file)
{
    char copy[PATH_MAX];
    const int folder = open(dirname(memcpy(copy, file, sizeof copy)), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

ts_status ts_atomic_file_commit(ts_atomic_file *atomics, int count, ts_error *error)
{
    commit_state states[MOST_COMMITTED] = {0};
    if (count > MOST_COMMITTED)
        return ts_invalid(error, "at most %d files can be committed together", MOST_COMMITTED);
    for (int i = 0; i < count; i++)
        if (make_ready(atomics + i, error))
            return error->status;
    if (publish(atomics, states, count, error)) {
        roll_back(atomics, states, count);
        return error->status;
    }
    for (int i = 0; i < count; i++) {
        atomics[i].disposable = false;
        sync_parent(atomics[i].file);
        ts_remove(states[i].old.text);
    }
    return TS_OK;
}

void ts_atomic_file_discard(const ts_atomic_file *atomic)
{
    if (atomic->disposable && names(atomic->partial, atomic->descriptor) &&
        unlinkat(AT_FDCWD, atomic->partial, atomic->is_member ? AT_REMOVEDIR : 0) != 0)
        ts_remove(atomic->partial);
}

void ts_atomic_file_close(ts_atomic_file *atomic)
{
    ts_atomic_file_discard(atomic);
    if (atomic->open)
        close(atomic->descriptor);
    atomic->open = atomic->owned = atomic->disposable = false;
}
