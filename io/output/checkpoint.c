/* The file is a header, then the plan, the inputs, the ledger and the writer's state. Only its own version reads it. */
#include "io/output/checkpoint.h"

#include "core/base/crc32.h"

#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "treeslice checkpoint\n"

typedef struct {
    char magic[24];
    uint32_t released;
    uint32_t crc; /* of all that follows the header */
    int64_t input_bytes, ledger_bytes, writer_bytes;
} header;

static ts_unique_name name_beside(const ts_atomic_file *output, const char *suffix)
{
    ts_unique_name name;
    snprintf(name.text, sizeof name.text, "%s.checkpoint%s", output->file, suffix);
    return name;
}

static uint32_t checksum(const ts_checkpoint *checkpoint)
{
    const uint32_t plan = ts_crc32(0, &checkpoint->plan, sizeof checkpoint->plan);
    const uint32_t inputs = ts_crc32(plan, checkpoint->inputs.data, checkpoint->inputs.size);
    const uint32_t ledger = ts_crc32(inputs, checkpoint->ledger.data, checkpoint->ledger.size);
    return ts_crc32(ledger, checkpoint->writer.data, checkpoint->writer.size);
}

bool ts_checkpoint_exists(const ts_atomic_file *output)
{
    const ts_unique_name name = name_beside(output, "");
    return access(name.text, F_OK) == 0;
}

static bool read_header(FILE *file, header *head)
{
    return file && fread(head, sizeof *head, 1, file) == 1 && strncmp(head->magic, MAGIC, sizeof head->magic) == 0;
}

ts_status ts_checkpoint_check_name(const ts_atomic_file *output, ts_error *error)
{
    const ts_unique_name name = name_beside(output, "");
    const ts_unique_name staged = name_beside(output, ".partial");
    if (ts_inputs_refuse(output->inputs, name.text, error) || ts_inputs_refuse(output->inputs, staged.text, error))
        return error->status;
    /* Beside an earlier run's partial file, it is that run's checkpoint however damaged. */
    if (!output->disposable || !ts_checkpoint_exists(output))
        return TS_OK;
    FILE *file = fopen(name.text, "rbe");
    const bool own = read_header(file, &(header){0});
    if (file)
        fclose(file);
    return own ? TS_OK : ts_fail(error, "%s: is in the way of this job's checkpoint; choose another output", name.text);
}

static bool read_buffer(FILE *file, int64_t size, ts_buffer *buffer, ts_error *error)
{
    struct stat found;
    return fstat(fileno(file), &found) == 0 && size >= 0 && size <= found.st_size &&
           ts_buffer_resize(buffer, size, 1, error) == TS_OK &&
           fread(buffer->data, 1, (size_t)size, file) == (size_t)size;
}

ts_status ts_checkpoint_load(ts_checkpoint *checkpoint, const ts_atomic_file *output, ts_error *error)
{
    const ts_unique_name name = name_beside(output, "");
    header head;
    FILE *file = fopen(name.text, "rbe");
    const bool whole = read_header(file, &head) && fread(&checkpoint->plan, sizeof checkpoint->plan, 1, file) == 1 &&
                       read_buffer(file, head.input_bytes, &checkpoint->inputs, error) &&
                       read_buffer(file, head.ledger_bytes, &checkpoint->ledger, error) &&
                       read_buffer(file, head.writer_bytes, &checkpoint->writer, error) &&
                       head.crc == checksum(checkpoint) &&
                       strncmp(checkpoint->plan.version, TS_VERSION, sizeof checkpoint->plan.version) == 0;
    if (file)
        fclose(file);
    return whole ? TS_OK : ts_fail(error, "%s: is damaged, or from another version of treeslice", name.text);
}

ts_status ts_checkpoint_stage(ts_checkpoint *checkpoint, const ts_atomic_file *output, bool releases,
                              ts_atomic_file *staged, ts_error *error)
{
    const ts_unique_name name = name_beside(output, "");
    strncpy(checkpoint->plan.version, TS_VERSION, sizeof checkpoint->plan.version);
    const header head = {MAGIC,
                         releases,
                         checksum(checkpoint),
                         checkpoint->inputs.size,
                         checkpoint->ledger.size,
                         checkpoint->writer.size};
    *staged = (ts_atomic_file){output->inputs, .force = true};
    if (ts_atomic_file_open(staged, name.text, error) || ts_atomic_file_clear(staged, error))
        return error->status;
    struct stat partial; /* it holds some of the output's data */
    if (fstat(output->descriptor, &partial) == 0)
        fchmod(staged->descriptor, partial.st_mode & 0666);
    if (ts_atomic_file_write(staged, &head, sizeof head, error) ||
        ts_atomic_file_write(staged, &checkpoint->plan, sizeof checkpoint->plan, error) ||
        ts_atomic_file_write(staged, checkpoint->inputs.data, checkpoint->inputs.size, error) ||
        ts_atomic_file_write(staged, checkpoint->ledger.data, checkpoint->ledger.size, error) ||
        ts_atomic_file_write(staged, checkpoint->writer.data, checkpoint->writer.size, error))
        return error->status;
    return ts_atomic_file_sync(staged, error);
}

/* Only one rename of a name succeeds, so the mark is read and cleared while the file has a name of this job's. */
bool ts_checkpoint_claim(const ts_atomic_file *output)
{
    const ts_unique_name name = name_beside(output, "");
    const ts_unique_name taken = ts_unique_name_beside(name.text);
    if (rename(name.text, taken.text) != 0)
        return false;
    uint32_t released = 0;
    const int file = open(taken.text, O_RDWR | O_CLOEXEC);
    const bool cleared = pread(file, &released, sizeof released, offsetof(header, released)) > 0 &&
                         pwrite(file, &(uint32_t){0}, sizeof released, offsetof(header, released)) > 0;
    const bool closed = close(file) == 0;
    return rename(taken.text, name.text) == 0 && cleared && closed && released == 1;
}

void ts_checkpoint_remove(const ts_atomic_file *output)
{
    const ts_unique_name committed = name_beside(output, "");
    const ts_unique_name staged = name_beside(output, ".partial");
    unlink(committed.text);
    unlink(staged.text);
}

void ts_checkpoint_free(ts_checkpoint *checkpoint)
{
    ts_buffer_free(&checkpoint->inputs);
    ts_buffer_free(&checkpoint->ledger);
    ts_buffer_free(&checkpoint->writer);
}
