#include "core/batch/column.h"

#include "core/batch/codec.h"

#include <string.h>

ts_place ts_place_after(ts_place place, ts_tally tally)
{
    return (ts_place){place.count + tally.count, (tally.carry.restarts ? 0 : place.base) + tally.carry.advance};
}

static ts_status compress_chunks(const ts_column *column, const ts_encoded *piece, const ts_buffer *share,
                                 ts_buffer *packed, ts_error *error)
{
    ts_deflater deflater = {0};
    ts_status status = ts_deflater_init(&deflater, column->chunk_bytes, column->stored.width, error);
    const int64_t room = piece->head + piece->chunks * (deflater.bound + (int64_t)sizeof(int64_t)) + piece->tail;
    packed->size = 0;
    if (status == TS_OK)
        status = ts_buffer_resize(packed, room, 1, error);
    if (status == TS_OK) {
        const char *from = (const char *)share->data + piece->head;
        char *to = mempcpy(packed->data, share->data, (size_t)piece->head);
        for (int64_t chunk = 0; chunk < piece->chunks; chunk++, from += column->chunk_bytes) {
            const int64_t size = ts_deflate(&deflater, from, to + sizeof size);
            to = (char *)mempcpy(to, &size, sizeof size) + size;
        }
        packed->size = (char *)mempcpy(to, from, (size_t)piece->tail) - (char *)packed->data;
    }
    ts_deflater_free(&deflater);
    return status;
}

ts_status ts_column_encode(const ts_column *column, ts_place place, ts_rebase carry, ts_buffer *share,
                           ts_buffer *scratch, ts_error *error)
{
    if (share->size == 0)
        return TS_OK;
    int64_t *offsets = share->data;
    for (int64_t i = 0; i < carry.rebased; i++)
        offsets[i] += place.base;
    if (ts_convert_buffer(share, column->stored, column->computed, error))
        return TS_FAILED;

    const int width = column->stored.width;
    ts_encoded piece = {
        .count = share->size / width, .head = share->size, .crc = ts_crc32(0, share->data, share->size)};
    if (column->chunk_bytes > 0) {
        const int64_t chunk = column->chunk_bytes;
        piece.head = ts_min(share->size, (chunk - place.count * width % chunk) % chunk);
        piece.chunks = (share->size - piece.head) / chunk;
        piece.tail = (share->size - piece.head) % chunk;
    }
    if (piece.chunks > 0) {
        if (compress_chunks(column, &piece, share, scratch, error))
            return TS_FAILED;
        ts_buffer_swap(share, scratch);
    }
    return ts_buffer_append(share, &piece, sizeof piece, error);
}

ts_encoded ts_encoded_of(const ts_buffer *share)
{
    ts_encoded piece = {0};
    if (share->size > 0)
        memcpy(&piece, (const char *)share->data + share->size - sizeof piece, sizeof piece);
    return piece;
}
