#include "io/array/chunks.h"

#include "io/array/storage.h"

#include <inttypes.h>
#include <string.h>

/* Finds the chunk that starts at `position`, and returns its size in the file, or 0. The caller holds the lock. */
static int64_t locate_chunk(const ts_array *array, int64_t position, hsize_t *start)
{
    hsize_t unused[H5S_MAX_RANK];
    hsize_t size = 0;
    ts_h5_box(array->rank, array->shape, (ts_span){position, 1}, start, unused);
    return H5Dget_chunk_storage_size(array->storage->dataset, start, &size) < 0 ? 0 : (int64_t)size;
}

int64_t ts_chunk_size(const ts_array *array, int64_t position)
{
    TS_H5_READ_SCOPE(array->name);
    hsize_t start[H5S_MAX_RANK];
    return locate_chunk(array, position, start);
}

ts_status ts_chunk_read(const ts_array *array, ts_copy *copy, ts_buffer *compressed, ts_error *error)
{
    TS_H5_READ_SCOPE(array->name);
    const ts_storage *storage = array->storage;
    hsize_t start[H5S_MAX_RANK];
    uint32_t skipped = 0;
    const int64_t size = locate_chunk(array, copy->chunk, start);
    if (size <= 0 || size > 2 * array->chunk_bytes + 4096)
        return ts_fail(error, "%s: element %" PRId64 ": the chunk is damaged or missing", array->name, copy->chunk);
    copy->compressed = (ts_span){compressed->size, size};
    if (ts_buffer_resize(compressed, compressed->size + size, 1, error))
        return TS_FAILED;
    void *to = (char *)compressed->data + copy->compressed.first;
#if H5_VERSION_GE(2, 0, 0)
    size_t room = (size_t)copy->compressed.count;
    const herr_t read = H5Dread_chunk2(storage->dataset, H5P_DEFAULT, start, &skipped, to, &room);
#else
    const herr_t read = H5Dread_chunk(storage->dataset, H5P_DEFAULT, start, &skipped, to);
#endif
    if (read < 0)
        return ts_h5_fail(error, array->name, "read a chunk");

    /* A bit for each filter that was left out of this chunk, as lzf is where it gains nothing. */
    copy->codec = storage->codec;
    if (skipped & (storage->codec.shuffle ? 2 : 1))
        copy->codec.compression = TS_UNCOMPRESSED;
    if (skipped & 1)
        copy->codec.shuffle = 0;
    return TS_OK;
}

ts_raw_trailer ts_trailer_for(const ts_array *array)
{
    ts_raw_trailer trailer = {.type = array->type, .chunk_bytes = array->chunk_bytes};
    memcpy(trailer.name, array->name, sizeof trailer.name);
    return trailer;
}

ts_status ts_chunk_inflate(const ts_array *array, ts_copy *copies, int64_t count, char *to, ts_buffer *compressed,
                           char *work, ts_error *error)
{
    const ts_raw_trailer trailer = ts_trailer_for(array);
    compressed->size = 0;
    if (ts_chunk_read(array, copies, compressed, error))
        return TS_FAILED;
    return ts_inflate_copies(&trailer, copies, count, compressed->data, to, work, error);
}
