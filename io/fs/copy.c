#include "io/fs/copy.h"

#include "io/fs/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACCESS_LIST "system.posix_acl_access"

static bool copy_bytes(int from, int to, off_t size)
{
    for (off_t at = 0; (at = lseek(from, at, SEEK_DATA)) >= 0;)
        for (off_t end = lseek(from, at, SEEK_HOLE), written = at; at < end;)
            if (copy_file_range(from, &at, to, &written, (size_t)(end - at), 0) <= 0 && errno != EINTR)
                return false;
    return errno == ENXIO && ftruncate(to, size) == 0;
}

static bool copy_member(const char *name, void *context)
{
    const int *folders = context;
    const int from = openat(folders[0], name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    const int to = openat(folders[1], name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    struct stat found;
    const bool copied = to >= 0 && fstat(from, &found) == 0 && copy_bytes(from, to, found.st_size) && fsync(to) == 0;
    close(from);
    close(to);
    return copied;
}

bool ts_copy_contents(int from, int to)
{
    struct stat found;
    if (fstat(from, &found) != 0)
        return false;
    return S_ISDIR(found.st_mode) ? ts_folder_visit(from, copy_member, (int[]){from, to})
                                  : copy_bytes(from, to, found.st_size);
}

bool ts_copy_permissions(const char *from, int to, unsigned extra_mode)
{
    struct stat old;
    if (stat(from, &old) != 0)
        return true;
    const bool same_group = fchown(to, old.st_uid, old.st_gid) == 0 || fchown(to, (uid_t)-1, old.st_gid) == 0;
    char list[4096];
    const ssize_t size = getxattr(from, ACCESS_LIST, list, sizeof list);
    if (size <= 0)
        fremovexattr(to, ACCESS_LIST); /* which the folder's default list may have given it */
    else if (fsetxattr(to, ACCESS_LIST, list, (size_t)size, 0) != 0)
        return false;
    const mode_t kept = S_IRWXU | S_IRWXO | (same_group ? S_IRWXG : 0) | (S_ISDIR(old.st_mode) ? S_ISGID | S_ISVTX : 0);
    /* Some file systems have one fixed mode, which the old file had too. */
    return fchmod(to, (old.st_mode & kept) | extra_mode) == 0 || errno == EPERM || errno == EOPNOTSUPP;
}
