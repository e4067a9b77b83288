#include "io/output/column_writer.h"

#include "io/hdf5/library.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define VERIFY_BYTES (8 * TS_MIB)

/* HDF5 may read a small dataset along with the metadata around it, and later write all of that back. */
#define LEAST_BYPASSED (256 * TS_KIB)

void ts_column_writer_init(ts_column_writer *writer, const ts_output *output, const ts_declared_dataset *declared,
                           int stripe)
{
    *writer = (ts_column_writer){.declared = *declared, .stripe = stripe};
    snprintf(writer->name, sizeof writer->name, "%s:%s", output->file, declared->path);
}

static hid_t element_type(const ts_declared_dataset *declared)
{
    if (declared->source == TS_STRINGS)
        return ts_h5_string_type();
    return declared->spec.file_type > 0 ? H5Tcopy(declared->spec.file_type) : ts_h5_type(declared->spec.type);
}

static hid_t creation_properties(const ts_declared_dataset *declared)
{
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    const bool compressed = declared->encoding.chunk_bytes > 0;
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
    if (!compressed && declared->source != TS_STRINGS) {
        H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
        H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    }
    return creation;
}

ts_status ts_column_writer_create(ts_column_writer *writer, hid_t file, ts_error *error)
{
    const ts_declared_dataset *declared = &writer->declared;
    int64_t shape[TS_MAX_RANK];
    hsize_t size[H5S_MAX_RANK];
    hsize_t most[H5S_MAX_RANK];
    ts_declared_shape(declared, 0, shape);
    for (int axis = 0; axis < declared->spec.rank; axis++) {
        size[axis] = (hsize_t)shape[axis];
        most[axis] = shape[axis] == declared->spec.shape[axis] ? size[axis] : H5S_UNLIMITED;
    }
    hid_t space = H5Screate_simple(declared->spec.rank, size, declared->chunk_count > 0 ? most : NULL);
    hid_t links = ts_h5_link_properties();
    hid_t creation = creation_properties(declared);
    writer->type = element_type(declared);
    writer->dataset = H5Dcreate2(file, declared->path, writer->type, space, links, creation, H5P_DEFAULT);
    const ts_status status = writer->dataset < 0 ? ts_h5_fail(error, writer->name, "create it") : TS_OK;
    ts_h5_close(&creation);
    ts_h5_close(&links);
    ts_h5_close(&space);
    return status;
}

ts_status ts_column_writer_open(ts_column_writer *writer, hid_t file, ts_error *error)
{
    writer->length = 0;
    writer->type = element_type(&writer->declared);
    writer->dataset = H5Dopen2(file, writer->declared.path, H5P_DEFAULT);
    return writer->dataset < 0 ? ts_h5_fail(error, writer->name, "open it") : TS_OK;
}

ts_status ts_column_writer_extend(ts_column_writer *writer, int64_t count, ts_error *error)
{
    const ts_dataset *spec = &writer->declared.spec;
    const int64_t planned = ts_size_product(spec->shape + spec->striped, spec->rank - spec->striped);
    if (count > planned)
        return ts_fail(error, "%s: got more than the %" PRId64 " elements planned; did an input change?", writer->name,
                       planned);
    if (!spec->bounded || count <= writer->length)
        return TS_OK;
    TS_H5_LOCK_SCOPE();
    int64_t shape[TS_MAX_RANK];
    hsize_t size[H5S_MAX_RANK];
    ts_declared_shape(&writer->declared, writer->length = count, shape);
    for (int axis = 0; axis < spec->rank; axis++)
        size[axis] = (hsize_t)shape[axis];
    return H5Dset_extent(writer->dataset, size) < 0 ? ts_h5_fail(error, writer->name, "extend it") : TS_OK;
}

/* Where a span of the column lies in its dataset, in row-major order, while the dataset has its present extent. */
static ts_span span_in_dataset(const ts_column_writer *writer, ts_span span)
{
    if (writer->stripe > 0) {
        hsize_t extent[2] = {0};
        hid_t space = H5Dget_space(writer->dataset);
        H5Sget_simple_extent_dims(space, extent, NULL);
        ts_h5_close(&space);
        span.first += writer->stripe * (int64_t)extent[1];
    }
    return span;
}

void ts_column_writer_bypass(ts_column_writer *writer, int descriptor)
{
    const haddr_t offset = H5Dget_offset(writer->dataset);
    if (offset == HADDR_UNDEF || ts_declared_bytes(&writer->declared) < LEAST_BYPASSED)
        return;
    writer->descriptor = descriptor;
    writer->offset = (int64_t)offset + span_in_dataset(writer, (ts_span){0}).first * writer->declared.spec.type.width;
}

static ts_status pwrite_span(const ts_column_writer *writer, ts_span span, const char *from, ts_error *error)
{
    const int width = writer->declared.spec.type.width;
    const int64_t offset = writer->offset + span.first * width;
    for (int64_t done = 0, size = span.count * width, moved; done < size; done += moved) {
        moved = TEMP_FAILURE_RETRY(pwrite(writer->descriptor, from + done, (size_t)(size - done), offset + done));
        if (moved <= 0)
            return ts_fail(error, "%s: cannot write it: %s", writer->name, strerror(moved < 0 ? errno : EIO));
    }
    return TS_OK;
}

static ts_status write_chunk(const ts_column_writer *writer, int64_t first, const void *packed, int64_t size,
                             ts_error *error)
{
    const ts_dataset *spec = &writer->declared.spec;
    hsize_t start[H5S_MAX_RANK] = {(hsize_t)writer->stripe, (hsize_t)first};
    hsize_t unused[H5S_MAX_RANK];
    if (!spec->striped)
        ts_h5_box(spec->rank, spec->shape, (ts_span){first, 1}, start, unused);
    if (H5Dwrite_chunk(writer->dataset, H5P_DEFAULT, 0, start, (size_t)size, packed) < 0)
        return ts_h5_fail(error, writer->name, "write it");
    return TS_OK;
}

ts_status ts_column_writer_finish(ts_column_writer *writer, int64_t count, ts_error *error)
{
    const ts_column *encoding = &writer->declared.encoding;
    ts_buffer *chunk = &writer->pending;
    const int64_t filled = chunk->size;
    if (filled == 0)
        return TS_OK;
    /* No column keeps a deflater, which is several times a chunk: a job may have thousands of columns. */
    ts_deflater deflater = {0};
    ts_buffer packed = {0};
    bool failed = ts_deflater_init(&deflater, encoding->chunk_bytes, encoding->stored.width, error) ||
                  ts_buffer_resize(&packed, deflater.bound, 1, error) ||
                  ts_buffer_resize(chunk, encoding->chunk_bytes, 1, error);
    if (!failed) {
        memset((char *)chunk->data + filled, 0, (size_t)(encoding->chunk_bytes - filled));
        const int64_t size = ts_deflate(&deflater, chunk->data, packed.data, error);
        failed = size < 0 || write_chunk(writer, count - filled / encoding->stored.width, packed.data, size, error);
    }
    ts_buffer_free(chunk);
    ts_buffer_free(&packed);
    ts_deflater_free(&deflater);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_column_writer_write(ts_column_writer *writer, int64_t first, const ts_buffer *part, ts_error *error)
{
    const ts_column *encoding = &writer->declared.encoding;
    const ts_encoded encoded = ts_encoded_of(part);
    const char *bytes = part->data;
    if (writer->offset > 0)
        return pwrite_span(writer, (ts_span){first, encoded.count}, bytes, error);
    TS_H5_LOCK_SCOPE();
    if (encoding->chunk_bytes == 0)
        return ts_h5_write(writer->dataset, writer->type, span_in_dataset(writer, (ts_span){first, encoded.count}),
                           bytes, writer->name, error);

    first += encoded.head / encoding->stored.width;
    if (ts_buffer_append(&writer->pending, bytes, encoded.head, error) ||
        (writer->pending.size == encoding->chunk_bytes && ts_column_writer_finish(writer, first, error)))
        return TS_FAILED;
    bytes += encoded.head;
    for (int64_t chunk = 0; chunk < encoded.chunks; chunk++, first += writer->declared.chunk_count) {
        int64_t size;
        memcpy(&size, bytes, sizeof size);
        if (write_chunk(writer, first, bytes + sizeof size, size, error))
            return TS_FAILED;
        bytes += (int64_t)sizeof size + size;
    }
    return ts_buffer_append(&writer->pending, bytes, encoded.tail, error);
}

/* Metadata from after the checkpoint may be only half on disk, so a dataset that has grown counts as damaged. */
static bool has_size(const ts_column_writer *writer, const ts_summary *cursor)
{
    const ts_declared_dataset *declared = &writer->declared;
    int64_t shape[TS_MAX_RANK];
    ts_declared_shape(declared, ts_declared_count(declared, cursor), shape);
    const int64_t count = ts_size_product(shape, declared->spec.rank);
    hid_t space = H5Dget_space(writer->dataset);
    const bool same = H5Sget_simple_extent_npoints(space) == count;
    ts_h5_close(&space);
    if (!same || declared->chunk_count == 0)
        return same;
    int64_t chunks = 0;
    for (int column = declared->column; column < declared->column + declared->columns; column++)
        chunks += declared->encoding.chunk_bytes > 0 ? cursor->column[column].count / declared->chunk_count
                                                     : ts_divide_up(count / declared->columns, declared->chunk_count);
    return ts_h5_count_chunks(writer->dataset) == chunks;
}

ts_status ts_column_writer_verify(const ts_column_writer *writer, const ts_summary *cursor, ts_error *error)
{
    if (writer->stripe == 0 && !has_size(writer, cursor))
        return ts_fail(error, "%s: does not have the checkpoint's size", writer->name);
    const ts_extent *expected = &cursor->column[writer->declared.column + writer->stripe];
    const int width = writer->declared.spec.type.width;
    const int64_t count = expected->count - writer->pending.size / width;
    const int64_t step = ts_max(1, VERIFY_BYTES / width);
    ts_buffer block = {0};
    uint32_t crc = 0;
    bool failed = false;
    for (int64_t first = 0; first < count && !failed; first += step) {
        const ts_span span = span_in_dataset(writer, (ts_span){first, ts_min(step, count - first)});
        failed = ts_buffer_resize(&block, span.count, width, error) ||
                 ts_h5_read(writer->dataset, writer->type, span, block.data, writer->name, error);
        crc = failed ? 0 : ts_crc32(crc, block.data, block.size);
    }
    ts_buffer_free(&block);
    if (!failed && ts_crc32(crc, writer->pending.data, writer->pending.size) != expected->crc)
        return ts_fail(error, "%s: does not have the checkpoint's CRC-32", writer->name);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_column_writer_close(ts_column_writer *writer, ts_status status, ts_error *error)
{
    if (writer->dataset > 0 && H5Dclose(writer->dataset) < 0 && status == TS_OK)
        status = ts_h5_fail(error, writer->name, "write it");
    writer->dataset = 0;
    writer->offset = 0;
    ts_h5_close(&writer->type);
    return status;
}

void ts_column_writer_free(ts_column_writer *writer)
{
    ts_buffer_free(&writer->pending);
}
