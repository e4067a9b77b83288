#include "core/batch/column.h"

#include "core/batch/codec.h"

#include <string.h>

ts_extent ts_column_extent(const ts_column *column, const ts_buffer *part, ts_rebase rebase)
{
    const int64_t count = part->size / column->computed.width;
    return (ts_extent){count, count * column->stored.width, rebase.advance, rebase.restarts};
}

static ts_status compress_chunks(const ts_column *column, const ts_encoded *encoded, const ts_buffer *part,
                                 ts_buffer *packed, ts_error *error)
{
    ts_deflater deflater = {0};
    ts_status status = ts_deflater_init(&deflater, column->chunk_bytes, column->stored.width, error);
    const int64_t bound = encoded->head + encoded->chunks * (deflater.bound + (int64_t)sizeof(int64_t)) + encoded->tail;
    packed->size = 0;
    if (status == TS_OK)
        status = ts_buffer_resize(packed, bound, 1, error);
    if (status == TS_OK) {
        const char *from = (const char *)part->data + encoded->head;
        char *to = mempcpy(packed->data, part->data, (size_t)encoded->head);
        for (int64_t chunk = 0; chunk < encoded->chunks && status == TS_OK; chunk++, from += column->chunk_bytes) {
            const int64_t size = ts_deflate(&deflater, from, to + sizeof size, error);
            status = size < 0 ? TS_FAILED : TS_OK;
            to = (char *)mempcpy(to, &size, sizeof size) + size;
        }
        packed->size = (char *)mempcpy(to, from, (size_t)encoded->tail) - (char *)packed->data;
    }
    ts_deflater_free(&deflater);
    return status;
}

ts_status ts_column_encode(const ts_column *column, ts_extent before, int64_t rebased, ts_buffer *part,
                           ts_buffer *scratch, ts_error *error)
{
    if (part->size == 0)
        return TS_OK;
    int64_t *offsets = part->data;
    for (int64_t i = 0; i < rebased; i++)
        offsets[i] += before.base;
    if (ts_convert_buffer(part, column->stored, column->computed, error))
        return TS_FAILED;

    const int width = column->stored.width;
    ts_encoded encoded = {.count = part->size / width, .head = part->size, .crc = ts_crc32(0, part->data, part->size)};
    if (column->chunk_bytes > 0) {
        const int64_t chunk = column->chunk_bytes;
        encoded.head = ts_min(part->size, (chunk - before.count * width % chunk) % chunk);
        encoded.chunks = (part->size - encoded.head) / chunk;
        encoded.tail = (part->size - encoded.head) % chunk;
    }
    if (encoded.chunks > 0) {
        if (compress_chunks(column, &encoded, part, scratch, error))
            return TS_FAILED;
        ts_buffer_swap(part, scratch);
    }
    return ts_buffer_append(part, &encoded, sizeof encoded, error);
}

ts_encoded ts_encoded_of(const ts_buffer *part)
{
    ts_encoded encoded = {0};
    if (part->size > 0)
        memcpy(&encoded, (const char *)part->data + part->size - sizeof encoded, sizeof encoded);
    return encoded;
}
