#include "io/fs/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    char text[TS_MAX_NAME];
} folder_name;

static folder_name find_folder(const ts_inputs *inputs)
{
    folder_name folder;
    const char *path;
    ts_error ignored;
    if (!inputs || !inputs->output || ts_input_split(inputs->output, folder.text, &path, &ignored)) {
        const char *chosen = getenv("TMPDIR");
        snprintf(folder.text, sizeof folder.text, "%s", chosen && *chosen ? chosen : "/tmp");
        return folder;
    }
    size_t end = strlen(folder.text);
    while (end > 1 && folder.text[end - 1] == '/') /* an output that is a folder may not exist yet */
        end--;
    char *slash = memrchr(folder.text, '/', end);
    if (!slash)
        return (folder_name){"."};
    slash[slash == folder.text] = '\0';
    return folder;
}

static ts_status fail(const ts_inputs *inputs, const char *action, int cause, ts_error *error)
{
    const folder_name folder = find_folder(inputs);
    return ts_fail(error, "%s: cannot %s a temporary file in this folder: %s", folder.text, action, strerror(cause));
}

/* Some file systems, such as NFS, cannot make a file without a name, so there it has one for a moment. */
ts_status ts_scratch_open(const ts_inputs *inputs, int *descriptor, ts_error *error)
{
    const folder_name folder = find_folder(inputs);
    *descriptor = open(folder.text, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (*descriptor >= 0)
        return TS_OK;
    char name[TS_MAX_NAME + 32];
    snprintf(name, sizeof name, "%s/.treeslice-XXXXXX", folder.text);
    *descriptor = mkostemp(name, O_CLOEXEC);
    if (*descriptor < 0)
        return fail(inputs, "make", errno, error);
    unlink(name);
    return TS_OK;
}

ts_status ts_scratch_write(const ts_inputs *inputs, int descriptor, const void *from, int64_t size, int64_t offset,
                           ts_error *error)
{
    for (int64_t done = 0, moved; done < size; done += moved) {
        moved = TEMP_FAILURE_RETRY(pwrite(descriptor, (const char *)from + done, (size_t)(size - done), offset + done));
        if (moved <= 0)
            return fail(inputs, "write", moved < 0 ? errno : EIO, error);
    }
    return TS_OK;
}

ts_status ts_scratch_read(const ts_inputs *inputs, int descriptor, void *to, int64_t size, int64_t offset,
                          ts_error *error)
{
    for (int64_t done = 0, moved; done < size; done += moved) {
        moved = TEMP_FAILURE_RETRY(pread(descriptor, (char *)to + done, (size_t)(size - done), offset + done));
        if (moved <= 0)
            return fail(inputs, "read", moved < 0 ? errno : EIO, error);
    }
    return TS_OK;
}
