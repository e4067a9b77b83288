#include "io/fs/inputs.h"

#include "core/base/clock.h"
#include "core/base/crc32.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Unlike the modification time, the change time cannot be set back. */
typedef struct {
    int64_t size, modified, changed; /* times are in nanoseconds */
    uint64_t inode;
    int64_t hashed; /* the leading bytes that `crc` covers */
    uint64_t crc;
} file_version;

typedef struct {
    char name[TS_MAX_NAME];
    dev_t device;
    bool regular, drained;
    file_version version;
} input_file;

static file_version version_of(const struct stat *file)
{
    const int64_t second = 1000000000;
    return (file_version){file->st_size,
                          ts_size_add(ts_size_multiply(file->st_mtim.tv_sec, second), file->st_mtim.tv_nsec),
                          file->st_ctim.tv_sec * second + file->st_ctim.tv_nsec, file->st_ino};
}

static bool same_file(file_version a, file_version b)
{
    return a.size == b.size && a.modified == b.modified && a.changed == b.changed && a.inode == b.inode;
}

static int64_t count_of(const ts_inputs *inputs)
{
    return inputs->files.size / (int64_t)sizeof(input_file);
}

/* The caller holds the lock. */
static input_file *find_record(const ts_inputs *inputs, const struct stat *file)
{
    input_file *known = inputs->files.data;
    for (int64_t i = 0; i < count_of(inputs); i++)
        if (known[i].device == file->st_dev && known[i].version.inode == file->st_ino)
            return known + i;
    return NULL;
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
    input_file added = {.device = found.st_dev, .regular = S_ISREG(found.st_mode), .version = version_of(&found)};
    if (snprintf(added.name, sizeof added.name, "%s", file) >= TS_MAX_NAME)
        return ts_fail(error, "%.60s...: the name is longer than %d bytes", file, TS_MAX_NAME - 1);
    pthread_mutex_lock(&inputs->lock);
    const ts_status status =
        find_record(inputs, &found) ? TS_OK : ts_buffer_append(&inputs->files, &added, sizeof added, error);
    pthread_mutex_unlock(&inputs->lock);
    return status;
}

ts_status ts_inputs_add_stream(ts_inputs *inputs, const char *file, ts_error *error)
{
    const bool standard = strcmp(file, "-") == 0;
    const char *path = standard ? "/dev/stdin" : file;
    struct stat found;
    if (ts_inputs_add(inputs, path, error))
        return TS_FAILED;
    if (!inputs || stat(path, &found) != 0 || !(standard || S_ISFIFO(found.st_mode)))
        return TS_OK;
    const char *name = standard ? "standard input" : file;
    if (inputs->reread)
        return ts_invalid(
            error,
            "%s can be read only once, but " TS_PARAM(parts) " and " TS_PARAM(io) " parallel read it "
                                                                                  "several times; save it in a file",
            name);
    pthread_mutex_lock(&inputs->lock);
    input_file *record = find_record(inputs, &found);
    const bool drained = record && record->drained;
    if (record)
        record->drained = true;
    pthread_mutex_unlock(&inputs->lock);
    return drained ? ts_invalid(error, "%s can be read only once, so only one input can be %s", name, file) : TS_OK;
}

int64_t ts_inputs_index(ts_inputs *inputs, const char *name)
{
    struct stat found;
    if (stat(name, &found) != 0)
        return -1;
    const size_t length = strlen(name);
    pthread_mutex_lock(&inputs->lock);
    const input_file *files = inputs->files.data;
    const input_file *record = find_record(inputs, &found);
    for (int64_t i = 0; S_ISDIR(found.st_mode) && !record && i < count_of(inputs); i++)
        if (strncmp(files[i].name, name, length) == 0 && (files[i].name[length] == '/' || name[length - 1] == '/'))
            record = files + i;
    const int64_t index = record ? record - files : -1;
    pthread_mutex_unlock(&inputs->lock);
    return index;
}

ts_status ts_inputs_list(ts_inputs *inputs, ts_buffer *names, ts_error *error)
{
    ts_status status = TS_OK;
    pthread_mutex_lock(&inputs->lock);
    const input_file *files = inputs->files.data;
    for (int64_t i = 0; i < count_of(inputs) && status == TS_OK; i++)
        status = ts_buffer_append(names, files[i].name, (int64_t)strlen(files[i].name) + 1, error);
    pthread_mutex_unlock(&inputs->lock);
    return status;
}

ts_status ts_inputs_refuse(ts_inputs *inputs, const char *file, ts_error *error)
{
    struct stat found;
    if (!inputs || stat(file, &found) != 0)
        return TS_OK;
    pthread_mutex_lock(&inputs->lock);
    const bool recorded = find_record(inputs, &found) != NULL;
    pthread_mutex_unlock(&inputs->lock);
    if (recorded)
        return ts_fail(error, "%s: is an input, and an input is never overwritten; choose another output", file);
    return TS_OK;
}

/* Opening a file, unlike stat, makes NFS ask its server. */
static bool is_unchanged(const input_file *file)
{
    struct stat found;
    const int descriptor = open(file->name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const bool same = descriptor >= 0 && fstat(descriptor, &found) == 0 && same_file(version_of(&found), file->version);
    close(descriptor);
    return same;
}

ts_status ts_inputs_check_unchanged(ts_inputs *inputs, ts_error *error)
{
    if (!inputs)
        return TS_OK;
    ts_status status = TS_OK;
    pthread_mutex_lock(&inputs->lock);
    const input_file *files = inputs->files.data;
    for (int64_t i = 0; i < count_of(inputs) && status == TS_OK; i++)
        if (files[i].regular && !is_unchanged(files + i))
            status = ts_fail(error, "%s: changed while it was being read; run again once nothing writes to it",
                             files[i].name);
    pthread_mutex_unlock(&inputs->lock);
    return status;
}

static ts_status hash_until(input_file *file, double deadline, ts_error *error)
{
    file_version *version = &file->version;
    if (!file->regular || version->hashed == version->size)
        return TS_OK;
    ts_buffer block = {0};
    const int descriptor = open(file->name, O_RDONLY | O_CLOEXEC);
    ts_status status = ts_buffer_resize(&block, TS_MIB, 1, error);
    while (status == TS_OK && version->hashed < version->size && ts_seconds() < deadline) {
        const ssize_t got = pread(descriptor, block.data, (size_t)block.size, version->hashed);
        if (got <= 0)
            status = ts_fail(error, "%s: cannot read it: %s", file->name, got ? strerror(errno) : "it has shrunk");
        version->crc = ts_crc32((uint32_t)version->crc, block.data, ts_max(got, 0));
        version->hashed += ts_max(got, 0);
    }
    close(descriptor);
    ts_buffer_free(&block);
    return status;
}

ts_status ts_inputs_save(ts_inputs *inputs, double seconds, ts_buffer *saved, ts_error *error)
{
    const double deadline = ts_seconds() + seconds;
    bool failed = false;
    saved->size = 0;
    pthread_mutex_lock(&inputs->lock);
    input_file *files = inputs->files.data;
    for (int64_t i = 0; i < count_of(inputs) && !failed; i++)
        failed = hash_until(files + i, deadline, error) ||
                 ts_buffer_append(saved, &files[i].version, sizeof files[i].version, error);
    pthread_mutex_unlock(&inputs->lock);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status match(input_file *file, file_version saved, ts_error *error)
{
    if (!file->regular)
        return ts_fail(error, "%s is not a file, so it cannot be compared", file->name);
    if (same_file(file->version, saved)) {
        file->version = saved;
        return TS_OK;
    }
    if (file->version.size != saved.size || file->version.modified != saved.modified)
        return ts_fail(error, "%s has another size or modification time", file->name);
    if (saved.hashed < saved.size)
        return ts_fail(error, "%s was replaced before the stopped run had read enough of it to compare", file->name);
    if (hash_until(file, INFINITY, error))
        return TS_FAILED;
    return file->version.crc == saved.crc ? TS_OK : ts_fail(error, "%s has other contents", file->name);
}

ts_status ts_inputs_match(ts_inputs *inputs, const ts_buffer *saved, ts_error *error)
{
    const file_version *versions = saved->data;
    ts_status status = TS_OK;
    pthread_mutex_lock(&inputs->lock);
    if (saved->size != count_of(inputs) * (int64_t)sizeof *versions)
        status = ts_fail(error, "there are more or fewer files");
    for (int64_t i = 0; i < count_of(inputs) && status == TS_OK; i++)
        status = match((input_file *)inputs->files.data + i, versions[i], error);
    pthread_mutex_unlock(&inputs->lock);
    return status;
}

void ts_inputs_free(ts_inputs *inputs)
{
    ts_buffer_free(&inputs->files);
}

int64_t ts_input_peek(const char *file, void *bytes, size_t size)
{
    struct stat found;
    FILE *stream = stat(file, &found) == 0 && S_ISREG(found.st_mode) ? fopen(file, "rb") : NULL;
    if (!stream)
        return 0;
    const size_t got = fread(bytes, 1, size, stream);
    fclose(stream);
    return (int64_t)got;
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
