#include "io/output/column_writer.h"

#include <stdio.h>
#include <string.h>

hid_t ts_column_writer_type(const ts_declared_dataset *declared)
{
    if (declared->filling == TS_STRINGS)
        return ts_h5_string_type();
    return declared->spec.file_type > 0 ? H5Tcopy(declared->spec.file_type) : ts_h5_type(declared->spec.type);
}

static hid_t creation_properties(const ts_output *output, const ts_declared_dataset *declared)
{
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    const bool compressed = output->compress && declared->chunk_count > 0;
    H5Pset_obj_track_times(creation, false);
    if (declared->chunk_count > 0) {
        hsize_t chunk[H5S_MAX_RANK];
        for (int axis = 0; axis < declared->spec.rank; axis++)
            chunk[axis] = (hsize_t)declared->chunk[axis];
        H5Pset_chunk(creation, declared->spec.rank, chunk);
    }
    if (compressed && declared->spec.type.width > 1)
        H5Pset_shuffle(creation);
    if (compressed)
        H5Pset_deflate(creation, TS_GZIP_LEVEL);
    /* Every element is written, so filling is wasted; and parallel writes need their space allocated beforehand. */
    if (!compressed && declared->filling != TS_STRINGS) {
        H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
        H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    }
    return creation;
}

ts_status ts_column_writer_create(hid_t file, const ts_output *output, const ts_declared_dataset *declared,
                                  hid_t *dataset, ts_error *error)
{
    int64_t shape[TS_MAX_RANK];
    hsize_t size[H5S_MAX_RANK];
    hsize_t most[H5S_MAX_RANK];
    ts_declared_shape(declared, &(ts_cursor){0}, shape);
    for (int axis = 0; axis < declared->spec.rank; axis++) {
        size[axis] = (hsize_t)shape[axis];
        most[axis] = shape[axis] == declared->spec.shape[axis] ? size[axis] : H5S_UNLIMITED;
    }
    hid_t space = H5Screate_simple(declared->spec.rank, size, declared->chunk_count > 0 ? most : NULL);
    hid_t type = ts_column_writer_type(declared);
    hid_t links = ts_h5_link_properties();
    hid_t creation = creation_properties(output, declared);
    *dataset = H5Dcreate2(file, declared->path, type, space, links, creation, H5P_DEFAULT);
    ts_status status = TS_OK;
    if (*dataset < 0) {
        status = ts_h5_fail(error, declared->path, "create it");
        ts_error_at(error, "%s", output->file);
    }
    ts_h5_close(&creation);
    ts_h5_close(&links);
    ts_h5_close(&type);
    ts_h5_close(&space);
    return status;
}

void ts_column_writer_init(ts_column_writer *sink, const ts_output *output, const ts_declared_dataset *declared,
                           int stripe, ts_buffer *pending)
{
    *sink = (ts_column_writer){.declared = declared,
                               .stripe = stripe,
                               .chunk_bytes = ts_declared_column(output, declared).chunk_bytes,
                               .pending = pending};
    snprintf(sink->name, sizeof sink->name, "%s:%s", output->file, declared->path);
}

ts_span ts_column_writer_span(const ts_column_writer *sink, ts_span span)
{
    if (sink->stripe > 0) {
        hsize_t extent[2] = {0};
        hid_t space = H5Dget_space(sink->dataset);
        H5Sget_simple_extent_dims(space, extent, NULL);
        ts_h5_close(&space);
        span.first += sink->stripe * (int64_t)extent[1];
    }
    return span;
}

static ts_status write_chunk(const ts_column_writer *sink, int64_t first, const void *packed, int64_t size,
                             ts_error *error)
{
    const ts_dataset *spec = &sink->declared->spec;
    hsize_t start[H5S_MAX_RANK] = {(hsize_t)sink->stripe, (hsize_t)first};
    hsize_t unused[H5S_MAX_RANK];
    if (!spec->striped)
        ts_h5_box(spec->rank, spec->shape, (ts_span){first, 1}, start, unused);
    if (H5Dwrite_chunk(sink->dataset, H5P_DEFAULT, 0, start, (size_t)size, packed) < 0)
        return ts_h5_fail(error, sink->name, "write it");
    return TS_OK;
}

/* Pads the pending chunk, whose elements end before the column's element `end`, and compresses and writes it. */
static ts_status write_pending(ts_column_writer *sink, int64_t end, ts_error *error)
{
    const int width = sink->declared->spec.type.width;
    const int64_t filled = sink->pending->size;
    if ((!sink->deflater.work && ts_deflater_init(&sink->deflater, sink->chunk_bytes, width, error)) ||
        ts_buffer_resize(&sink->packed, sink->deflater.bound, 1, error) ||
        ts_buffer_resize(sink->pending, sink->chunk_bytes, 1, error))
        return TS_FAILED;
    memset((char *)sink->pending->data + filled, 0, (size_t)(sink->chunk_bytes - filled));
    sink->pending->size = 0;
    const int64_t size = ts_deflate(&sink->deflater, sink->pending->data, sink->packed.data);
    return write_chunk(sink, end - filled / width, sink->packed.data, size, error);
}

ts_status ts_column_writer_write(ts_column_writer *sink, int64_t first, const ts_buffer *share, ts_error *error)
{
    const ts_encoded piece = ts_encoded_of(share);
    const char *bytes = share->data;
    if (sink->chunk_bytes == 0)
        return ts_h5_write(sink->dataset, sink->type, ts_column_writer_span(sink, (ts_span){first, piece.count}), bytes,
                           sink->name, error);

    first += piece.head / sink->declared->spec.type.width;
    if (ts_buffer_append(sink->pending, bytes, piece.head, error) ||
        (sink->pending->size == sink->chunk_bytes && write_pending(sink, first, error)))
        return TS_FAILED;
    bytes += piece.head;
    for (int64_t chunk = 0; chunk < piece.chunks; chunk++, first += sink->declared->chunk_count) {
        int64_t size;
        memcpy(&size, bytes, sizeof size);
        if (write_chunk(sink, first, bytes + sizeof size, size, error))
            return TS_FAILED;
        bytes += (int64_t)sizeof size + size;
    }
    return ts_buffer_append(sink->pending, bytes, piece.tail, error);
}

ts_status ts_column_writer_finish(ts_column_writer *sink, int64_t count, ts_error *error)
{
    return sink->pending->size > 0 ? write_pending(sink, count, error) : TS_OK;
}

void ts_column_writer_free(ts_column_writer *sink)
{
    ts_deflater_free(&sink->deflater);
    ts_buffer_free(&sink->packed);
}
