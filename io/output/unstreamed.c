#include "io/output/unstreamed.h"

#include "io/hdf5/library.h"
#include "io/hdf5/text_crc.h"
#include "io/output/column_writer.h"

#include <stdlib.h>
#include <string.h>

enum { STRINGS_AT_ONCE = 1 << 16, CHUNKS_AT_ONCE = 16 };

/* Threads compress runs of whole chunks, and take turns to write them. */
static ts_status write_compressed(ts_column_writer *writer, const ts_column *column, ts_error *error)
{
    const int64_t bytes = ts_declared_bytes(&writer->declared);
    const int64_t step = CHUNKS_AT_ONCE * column->chunk_bytes;
    ts_status status = TS_OK;
#pragma omp parallel
    {
        ts_buffer part = {0};
        ts_buffer scratch = {0};
        ts_error own;
#pragma omp for ordered schedule(dynamic)
        for (int64_t at = 0; at < bytes; at += step) {
            const ts_extent before = {at / column->stored.width};
            part.size = 0;
            const bool failed =
                ts_buffer_append(&part, (const char *)writer->declared.data + at, ts_min(step, bytes - at), &own) ||
                ts_column_encode(column, before, 0, &part, &scratch, &own);
#pragma omp ordered
            if (status == TS_OK && (failed || ts_column_writer_write(writer, before.count, &part, &own))) {
                *error = own;
                status = TS_FAILED;
            }
        }
        ts_buffer_free(&part);
        ts_buffer_free(&scratch);
    }
    TS_H5_LOCK_SCOPE();
    return status ? status : ts_column_writer_finish(writer, bytes / column->stored.width, error);
}

static ts_status write_array(ts_column_writer *writer, uint32_t *crc, ts_error *error)
{
    const ts_declared_dataset *declared = &writer->declared;
    const ts_span all = {0, ts_size_product(declared->spec.shape, declared->spec.rank)};
    *crc = ts_crc32(0, declared->data, ts_declared_bytes(declared));
    if (declared->encoding.chunk_bytes > 0)
        return write_compressed(writer, &declared->encoding, error);
    TS_H5_LOCK_SCOPE();
    return ts_h5_write(writer->dataset, writer->type, all, declared->data, writer->name, error);
}

/* Points at each of `count` strings that lie one after another. */
static ts_status list_strings(const char *text, int64_t count, ts_buffer *pointers, ts_error *error)
{
    if (ts_buffer_resize(pointers, count, sizeof(char *), error))
        return TS_FAILED;
    for (int64_t i = 0; i < count; i++, text += strlen(text) + 1)
        ((const char **)pointers->data)[i] = text;
    return TS_OK;
}

static ts_status write_strings(const ts_column_writer *writer, uint32_t *crc, ts_error *error)
{
    TS_H5_LOCK_SCOPE();
    const ts_declared_dataset *declared = &writer->declared;
    ts_buffer text = {0};
    ts_buffer pointers = {0};
    bool failed = false;
    for (int64_t first = 0; first < declared->spec.shape[0] && !failed; first += STRINGS_AT_ONCE) {
        const ts_span span = {first, ts_min(STRINGS_AT_ONCE, declared->spec.shape[0] - first)};
        text.size = 0;
        failed = declared->next(declared->context, span, &text, error) ||
                 list_strings(text.data, span.count, &pointers, error) ||
                 ts_h5_write(writer->dataset, writer->type, span, pointers.data, writer->name, error);
        *crc = ts_crc32(*crc, text.data, text.size);
    }
    ts_buffer_free(&text);
    ts_buffer_free(&pointers);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_write_unstreamed(hid_t file, const ts_output *output, const ts_declared_dataset *declared, ts_error *error)
{
    ts_column_writer writer;
    uint32_t crc = 0;
    ts_column_writer_init(&writer, output, declared, 0);
    ts_h5_lock();
    ts_status status = ts_column_writer_create(&writer, file, error);
    ts_h5_unlock();
    if (status == TS_OK)
        status =
            declared->source == TS_STRINGS ? write_strings(&writer, &crc, error) : write_array(&writer, &crc, error);
    TS_H5_LOCK_SCOPE();
    status = ts_column_writer_close(&writer, status, error);
    ts_column_writer_free(&writer);
    return status ? status : ts_write_crc(file, output, declared, crc, error);
}

static hid_t open_or_create(hid_t file, const char *path)
{
    if (strcmp(path, "/") == 0 || H5Lexists(file, path, H5P_DEFAULT) > 0)
        return H5Oopen(file, path, H5P_DEFAULT);
    hid_t links = ts_h5_link_properties();
    const hid_t group = H5Gcreate2(file, path, links, H5P_DEFAULT, H5P_DEFAULT);
    ts_h5_close(&links);
    return group;
}

/* A negative `count` makes a scalar. */
static ts_status write_attribute(hid_t file, const ts_output *output, const char *path, const char *name, ts_type kind,
                                 int count, const void *values, ts_error *error)
{
    TS_H5_LOCK_SCOPE();
    hid_t object = open_or_create(file, path);
    hid_t type = kind.kind == TS_OPAQUE ? ts_h5_string_type() : ts_h5_type(kind);
    hid_t space = H5Screate_simple(count < 0 ? 0 : 1, &(hsize_t){(hsize_t)count}, NULL);
    if (H5Aexists(object, name) > 0)
        H5Adelete(object, name);
    hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    ts_status status = TS_OK;
    if (attribute < 0 || (count != 0 && H5Awrite(attribute, type, values) < 0)) {
        status = ts_h5_fail(error, path, "write an attribute");
        ts_error_at(error, "%s", output->file);
    }
    ts_h5_close(&attribute);
    ts_h5_close(&space);
    ts_h5_close(&type);
    ts_h5_close(&object);
    return status;
}

ts_status ts_write_crc(hid_t file, const ts_output *output, const ts_declared_dataset *declared, uint32_t crc,
                       ts_error *error)
{
    return write_attribute(file, output, declared->path, "crc32", (ts_type){TS_UNSIGNED, 4, false}, -1, &crc, error);
}

static herr_t count_dataset(hid_t file, const char *path, const H5L_info_t *link, void *count)
{
    (void)link;
    hid_t object = H5Oopen(file, path, H5P_DEFAULT);
    *(int64_t *)count += H5Iget_type(object) == H5I_DATASET;
    ts_h5_close(&object);
    return 0;
}

/* With this, `verify` notices the loss of a dataset that the object could do without. */
static ts_status write_dataset_count(hid_t file, const ts_output *output, ts_error *error)
{
    int64_t count = 0;
    if (H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, count_dataset, &count) < 0)
        return ts_h5_fail(error, output->file, "list its datasets");
    return write_attribute(file, output, output->path, "treeslice_datasets", TS_INT64, -1, &count, error);
}

ts_status ts_write_attributes(hid_t file, const ts_output *output, ts_error *error)
{
    const ts_declared_attribute *attributes = output->attributes.data;
    ts_buffer pointers = {0};
    bool failed = false;
    for (int64_t i = 0; i < output->attributes.size / (int64_t)sizeof *attributes && !failed; i++) {
        const ts_declared_attribute *next = attributes + i;
        const bool text = next->type.kind == TS_OPAQUE;
        failed = (text && list_strings(next->values.data, next->count < 0 ? 1 : next->count, &pointers, error)) ||
                 write_attribute(file, output, next->path, next->name, next->type, next->count,
                                 text ? pointers.data : next->values.data, error);
    }
    ts_buffer_free(&pointers);
    TS_H5_LOCK_SCOPE();
    return failed || write_dataset_count(file, output, error) ? TS_FAILED
                                                              : ts_text_crc_write(file, output->file, error);
}
