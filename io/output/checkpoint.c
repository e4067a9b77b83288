/* The file is a header, then the columns' pending bytes, then a CRC-32 of both. Only its own version reads it. */
#include "io/output/checkpoint.h"

#include "core/batch/codec.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LARGEST_PENDING (32 * TS_MIB)

typedef struct {
    ts_checkpoint checkpoint;
    int64_t pending[TS_MAX_PARTS];
} header;

typedef struct {
    char text[sizeof(ts_atomic_file){0}.file + 32];
} file_name;

static file_name name_beside(const ts_atomic_file *output, const char *suffix)
{
    file_name name;
    snprintf(name.text, sizeof name.text, "%s.checkpoint%s", output->file, suffix);
    return name;
}

bool ts_checkpoint_exists(const ts_atomic_file *output)
{
    const file_name name = name_beside(output, "");
    return access(name.text, F_OK) == 0;
}

static bool read_checked(FILE *file, header *head, ts_buffer *pending, ts_error *error)
{
    if (fread(head, sizeof *head, 1, file) != 1)
        return false;
    uint32_t crc = ts_crc32(0, head, sizeof *head);
    for (int column = 0; column < TS_MAX_PARTS; column++) {
        const int64_t size = head->pending[column];
        if (size < 0 || size > LARGEST_PENDING || ts_buffer_resize(&pending[column], size, 1, error) ||
            (int64_t)fread(pending[column].data, 1, (size_t)size, file) != size)
            return false;
        crc = ts_crc32(crc, pending[column].data, size);
    }
    uint32_t stored;
    return fread(&stored, sizeof stored, 1, file) == 1 && stored == crc;
}

ts_status ts_checkpoint_load(const ts_atomic_file *output, ts_checkpoint *checkpoint, ts_buffer pending[TS_MAX_PARTS],
                             ts_error *error)
{
    const file_name name = name_beside(output, "");
    header head;
    FILE *file = fopen(name.text, "rbe");
    const bool whole = file && read_checked(file, &head, pending, error);
    if (file)
        fclose(file);
    if (!whole || strncmp(head.checkpoint.version, TS_VERSION, sizeof head.checkpoint.version) != 0)
        return ts_fail(error, "%s: is damaged, or from another version of treeslice", name.text);
    *checkpoint = head.checkpoint;
    return TS_OK;
}

ts_status ts_checkpoint_stage(const ts_atomic_file *output, ts_checkpoint checkpoint,
                              const ts_buffer pending[TS_MAX_PARTS], ts_atomic_file *staged, ts_error *error)
{
    const file_name name = name_beside(output, "");
    header head = {.checkpoint = checkpoint};
    snprintf(head.checkpoint.version, sizeof head.checkpoint.version, "%s", TS_VERSION);
    for (int column = 0; column < TS_MAX_PARTS; column++)
        head.pending[column] = pending[column].size;
    if (ts_atomic_file_open(staged, output->inputs, name.text, true, error) || ts_atomic_file_clear(staged, error) ||
        ts_atomic_file_write(staged, &head, sizeof head, error))
        return error->status;
    uint32_t crc = ts_crc32(0, &head, sizeof head);
    for (int column = 0; column < TS_MAX_PARTS; column++) {
        if (ts_atomic_file_write(staged, pending[column].data, pending[column].size, error))
            return error->status;
        crc = ts_crc32(crc, pending[column].data, pending[column].size);
    }
    return ts_atomic_file_write(staged, &crc, sizeof crc, error) ? error->status : ts_atomic_file_sync(staged, error);
}

void ts_checkpoint_remove(const ts_atomic_file *output)
{
    const file_name committed = name_beside(output, "");
    const file_name staged = name_beside(output, ".partial");
    unlink(committed.text);
    unlink(staged.text);
}
