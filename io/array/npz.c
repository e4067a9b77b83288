#include "io/array/npz.h"

#include "core/base/parallel.h"
#include "io/array/npy.h"
#include "io/array/scratch_array.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <zip.h>

#define BLOCK_BYTES (512 * TS_KIB)

/* libzip's archives are not for sharing between threads, so each member opens its own. */
typedef struct {
    char name[TS_MAX_NAME];
    zip_t *archive;
    zip_file_t *stream; /* NULL if there is no such member */
} member_reader;

static ts_status open_member(member_reader *reader, const char *file, const char *key, ts_error *error)
{
    char member[64];
    int code = 0;
    snprintf(member, sizeof member, "%s.npy", key);
    snprintf(reader->name, sizeof reader->name, "%s:/%s", file, key);
    reader->archive = zip_open(file, ZIP_RDONLY, &code);
    if (!reader->archive) {
        zip_error_t cause;
        zip_error_init_with_code(&cause, code);
        ts_error_set(error, TS_FAILED, "%s: is not a whole .npz file: %s", file, zip_error_strerror(&cause));
        zip_error_fini(&cause);
        return TS_FAILED;
    }
    if (zip_name_locate(reader->archive, member, 0) < 0)
        return TS_OK;
    reader->stream = zip_fopen(reader->archive, member, 0);
    return reader->stream ? TS_OK : ts_fail(error, "%s: %s", reader->name, zip_strerror(reader->archive));
}

static void close_member(member_reader *reader)
{
    if (reader->stream)
        zip_fclose(reader->stream);
    if (reader->archive)
        zip_discard(reader->archive);
}

/* A block is short only at the member's end, and by then its CRC has been checked. */
static ts_status read_block(member_reader *reader, ts_buffer *block, ts_error *error)
{
    if (ts_buffer_resize(block, BLOCK_BYTES, 1, error))
        return TS_FAILED;
    block->size = 0;
    for (int64_t got = 1; got > 0 && block->size < BLOCK_BYTES; block->size += got) {
        got = zip_fread(reader->stream, (char *)block->data + block->size, (zip_uint64_t)(BLOCK_BYTES - block->size));
        if (got < 0)
            return ts_fail(error, "%s: is damaged: %s", reader->name, zip_file_strerror(reader->stream));
    }
    return TS_OK;
}

static ts_status extract(member_reader *reader, ts_inputs *inputs, ts_array *array, ts_buffer *block, ts_error *error)
{
    ts_npy npy;
    if (read_block(reader, block, error))
        return TS_FAILED;
    if (ts_npy_parse(&npy, block->data, block->size, error))
        return ts_error_at(error, "%s", reader->name);
    if (npy.column_major)
        return ts_fail(error, "%s: is in Fortran's order; save it in C's", reader->name);
    if (ts_scratch_array_create(array, inputs, reader->name, TS_UINT8, error))
        return TS_FAILED;
    const int64_t bytes = npy.count * npy.type.width;
    int64_t done = 0;
    for (int64_t skipped = npy.offset; done <= bytes; skipped = 0) {
        const ts_span span = {done, block->size - skipped};
        if (ts_scratch_array_write(array, span, (char *)block->data + skipped, error))
            return TS_FAILED;
        done += span.count;
        if (block->size < BLOCK_BYTES)
            break;
        if (read_block(reader, block, error))
            return TS_FAILED;
    }
    if (done != bytes)
        return ts_fail(error, "%s: holds %s than the %" PRId64 " elements that it declares", reader->name,
                       done < bytes ? "fewer" : "more", npy.count);
    array->type = npy.type;
    ts_scratch_array_reshape(array, npy.rank, npy.shape);
    return TS_OK;
}

typedef struct {
    ts_inputs *inputs;
    const char *file;
    const ts_npz_member *members;
} extraction;

static ts_status extract_member(void *context, ts_span which, void *buffers, ts_error *error)
{
    const extraction *self = context;
    const ts_npz_member *member = self->members + which.first;
    member_reader reader = {0};
    const bool failed = open_member(&reader, self->file, member->key, error) ||
                        (reader.stream && extract(&reader, self->inputs, member->array, buffers, error));
    close_member(&reader);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_npz_extract(ts_inputs *inputs, const char *file, const ts_npz_member *members, int count, ts_error *error)
{
    return ts_parallel_try(count, 1, extract_member, &(extraction){inputs, file, members}, error);
}

/* The string follows the header's line. Leaving out NULs serves for bytes and for UTF-32 alike. */
ts_status ts_npz_word(const char *file, const char *key, char word[TS_NPZ_WORD], ts_error *error)
{
    member_reader reader = {0};
    ts_buffer block = {0};
    const bool failed = open_member(&reader, file, key, error) || (reader.stream && read_block(&reader, &block, error));
    const char *bytes = block.data;
    const char *at = !failed && block.size > 10 ? memchr(bytes + 10, '\n', (size_t)block.size - 10) : NULL;
    int length = 0;
    while (at && ++at < bytes + block.size && length < TS_NPZ_WORD - 1)
        if (*at)
            word[length++] = *at;
    word[length] = '\0';
    ts_buffer_free(&block);
    close_member(&reader);
    return failed ? TS_FAILED : TS_OK;
}

bool ts_is_npz(const char *file)
{
    enum { NAME_LENGTH_AT = 26, NAME_AT = 30 };
    uint8_t start[NAME_AT + 256];
    const int64_t size = ts_input_peek(file, start, sizeof start);
    const int end = size > NAME_AT ? NAME_AT + start[NAME_LENGTH_AT] : INT32_MAX;
    return ts_has_extension(file, ".npz") ||
           (size >= end && memcmp(start, "PK\3\4", 4) == 0 && memcmp(start + end - 4, ".npy", 4) == 0);
}
