/* The file is a CRC-32, then the plan and the writer's state, which it covers. Only its own version reads it. */
#include "io/output/checkpoint.h"

#include "core/base/crc32.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char text[PATH_MAX + 32];
} file_name;

static file_name name_beside(const char *output, const char *suffix)
{
    file_name name;
    snprintf(name.text, sizeof name.text, "%s.checkpoint%s", output, suffix);
    return name;
}

static uint32_t checksum(const ts_checkpoint *checkpoint)
{
    return ts_crc32(ts_crc32(0, &checkpoint->plan, sizeof checkpoint->plan), checkpoint->writer.data,
                    checkpoint->writer.size);
}

bool ts_checkpoint_exists(const char *output)
{
    const file_name name = name_beside(output, "");
    return access(name.text, F_OK) == 0;
}

static bool read_checked(FILE *file, ts_checkpoint *checkpoint, ts_error *error)
{
    uint32_t crc;
    struct stat found;
    ts_buffer *rest = &checkpoint->writer;
    return fread(&crc, sizeof crc, 1, file) == 1 && fread(&checkpoint->plan, sizeof checkpoint->plan, 1, file) == 1 &&
           strncmp(checkpoint->plan.version, TS_VERSION, sizeof checkpoint->plan.version) == 0 &&
           fstat(fileno(file), &found) == 0 && ts_buffer_resize(rest, found.st_size - ftell(file), 1, error) == TS_OK &&
           fread(rest->data, (size_t)rest->size, 1, file) == 1 && crc == checksum(checkpoint);
}

ts_status ts_checkpoint_load(ts_checkpoint *checkpoint, const char *output, ts_error *error)
{
    const file_name name = name_beside(output, "");
    FILE *file = fopen(name.text, "rbe");
    const bool whole = file && read_checked(file, checkpoint, error);
    if (file)
        fclose(file);
    return whole ? TS_OK : ts_fail(error, "%s: is damaged, or from another version of treeslice", name.text);
}

ts_status ts_checkpoint_stage(ts_checkpoint *checkpoint, const char *output, ts_inputs *inputs, ts_atomic_file *staged,
                              ts_error *error)
{
    const file_name name = name_beside(output, "");
    snprintf(checkpoint->plan.version, sizeof checkpoint->plan.version, "%s", TS_VERSION);
    const uint32_t crc = checksum(checkpoint);
    if (ts_atomic_file_open(staged, inputs, name.text, true, error) || ts_atomic_file_clear(staged, error) ||
        ts_atomic_file_write(staged, &crc, sizeof crc, error) ||
        ts_atomic_file_write(staged, &checkpoint->plan, sizeof checkpoint->plan, error) ||
        ts_atomic_file_write(staged, checkpoint->writer.data, checkpoint->writer.size, error))
        return error->status;
    return ts_atomic_file_sync(staged, error);
}

void ts_checkpoint_remove(const char *output)
{
    const file_name committed = name_beside(output, "");
    const file_name staged = name_beside(output, ".partial");
    unlink(committed.text);
    unlink(staged.text);
}
