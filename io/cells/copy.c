#include "io/cells/copy.h"

#include "core/algo/top_k.h"
#include "core/batch/codec.h"
#include "io/hdf5/attribute.h"
#include "io/hdf5/h5.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHUNK_BYTES (64 * TS_KIB)
enum { POSITIONS_AT_ONCE = 1 << 14, LONGEST_POSITION = 24 };

static ts_status fail_at(const ts_recipients *to, const char *target, const char *action, ts_error *error)
{
    char name[2 * TS_MAX_NAME];
    snprintf(name, sizeof name, "%s:/%s", to->name, target);
    return ts_h5_fail(error, name, action);
}

/* One file's copy of a dataset. */
typedef struct {
    hid_t dataset;
    int64_t written; /* elements */
    uint32_t crc;
    ts_buffer rows; /* its share of a block */
} copy;

static ts_status create_dataset(const ts_recipients *to, int file, const char *target, const ts_values *values,
                                copy *made, ts_error *error)
{
    const int rank = to->axis ? (int)ts_max(values->rank, 1) : values->rank;
    hsize_t shape[H5S_MAX_RANK];
    hsize_t chunk[H5S_MAX_RANK];
    int64_t room = CHUNK_BYTES / values->type.width;
    /* gzip reaches only the references to strings, which is not worth its time in each of many files. */
    bool chunked = to->compress && rank > 0 && !(values->text && to->files > 1);
    for (int axis = rank - 1; axis >= 0; axis--) {
        const int64_t length = axis > 0 || !to->axis ? values->shape[axis]
                               : to->file_of         ? to->rows_of[file]
                                                     : to->axis->count;
        shape[axis] = (hsize_t)length;
        chunk[axis] = (hsize_t)ts_max(1, ts_min(room, length));
        room /= (int64_t)chunk[axis];
        chunked = chunked && length > 0;
    }
    hid_t space = rank < 0 ? H5Screate(H5S_NULL) : H5Screate_simple(rank, shape, NULL);
    hid_t links = ts_h5_link_properties();
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_obj_track_times(creation, false);
    if (chunked) {
        H5Pset_chunk(creation, rank, chunk);
        if (values->type.kind != TS_OPAQUE && values->type.width > 1)
            H5Pset_shuffle(creation);
        H5Pset_deflate(creation, TS_GZIP_LEVEL);
        H5Pset_chunk_cache(access, 7, 4 * CHUNK_BYTES, 1); /* a chunk waits there until it is full */
    }
    made->dataset = H5Dcreate2(to->file[file], target, values->element, space, links, creation, access);
    const ts_status status = made->dataset < 0 ? fail_at(to, target, "create it", error) : TS_OK;
    ts_h5_close(&access);
    ts_h5_close(&creation);
    ts_h5_close(&links);
    ts_h5_close(&space);
    return status;
}

static ts_status recode(ts_buffer *codes, const ts_buffer *kept, ts_type type, ts_error *error)
{
    int64_t *code = codes->data;
    const size_t count = (size_t)kept->size / sizeof *code;
    for (int64_t i = 0; i < codes->size / (int64_t)sizeof *code; i++) {
        const int64_t *found =
            code[i] < 0 || count == 0 ? NULL : bsearch(code + i, kept->data, count, sizeof *code, ts_compare_int64);
        code[i] = found ? found - (const int64_t *)kept->data : -1;
    }
    return ts_convert_buffer(codes, type, TS_INT64, error);
}

static ts_status append(copy *to, const ts_values *values, const char *name, ts_error *error)
{
    const ts_span span = {to->written, to->rows.size / values->type.width};
    if (span.count == 0)
        return TS_OK;
    for (int64_t i = 0; values->text && i < span.count; i++) {
        const char *string = ((const char **)to->rows.data)[i];
        to->crc = ts_crc32(to->crc, string, (int64_t)strlen(string) + 1);
    }
    if (!values->variable)
        to->crc = ts_crc32(to->crc, to->rows.data, to->rows.size);
    to->written += span.count;
    return ts_h5_write(to->dataset, values->element, span, to->rows.data, name, error);
}

static ts_status write_block(const ts_recipients *to, ts_span places, const ts_values *values,
                             const ts_recoding *recoding, copy *copies, ts_error *error)
{
    const int64_t row_bytes = values->data.size / places.count;
    for (int64_t i = 0; to->file_of && i < places.count; i++)
        if (ts_buffer_append(&copies[to->file_of[places.first + i]].rows, (char *)values->data.data + i * row_bytes,
                             row_bytes, error))
            return TS_FAILED;
    for (int file = 0; file < to->files; file++) {
        ts_buffer *rows = &copies[file].rows;
        const bool failed = (!to->file_of && ts_buffer_append(rows, values->data.data, values->data.size, error)) ||
                            (recoding && recode(rows, recoding->kept + file, values->type, error)) ||
                            append(copies + file, values, to->name, error);
        ts_buffer_free(rows);
        if (failed)
            return TS_FAILED;
    }
    return TS_OK;
}

static ts_status spell_positions(ts_values *text, const ts_axis *axis, ts_span places, ts_error *error)
{
    if (ts_buffer_resize(&text->strings, places.count, LONGEST_POSITION, error) ||
        ts_buffer_resize(&text->data, places.count, sizeof(char *), error))
        return TS_FAILED;
    for (int64_t i = 0; i < places.count; i++) {
        char *digits = ((char **)text->data.data)[i] = (char *)text->strings.data + i * LONGEST_POSITION;
        snprintf(digits, LONGEST_POSITION, "%" PRId64, ts_axis_at(axis, places.first + i));
    }
    return TS_OK;
}

/* Does nothing if the object has such an attribute. */
static bool put_attribute(hid_t file, const char *target, const char *name, hid_t type, hid_t space, const void *data)
{
    const char *path = *target ? target : "/";
    if (H5Aexists_by_name(file, path, name, H5P_DEFAULT) > 0)
        return true;
    hid_t object = H5Oopen(file, path, H5P_DEFAULT);
    const hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    const bool done = attribute >= 0 &&
                      (H5Sget_simple_extent_npoints(space) == 0 || H5Awrite(attribute, type, data) >= 0) &&
                      H5Aclose(attribute) >= 0;
    ts_h5_close(&object);
    return done;
}

/* Closes `type` and `space`. */
static ts_status add_attribute(const ts_recipients *to, const char *target, const char *name, hid_t type, hid_t space,
                               const void *data, ts_error *error)
{
    bool done = true;
    for (int file = 0; file < to->files && done; file++)
        done = put_attribute(to->file[file], target, name, type, space, data);
    ts_h5_close(&type);
    ts_h5_close(&space);
    return done ? TS_OK : ts_fail(error, "%s:/%s: cannot write its attribute '%s'", to->name, target, name);
}

static ts_status write_each(const ts_recipients *to, const char *target, ts_values *values, const ts_recoding *recoding,
                            ts_error *error)
{
    ts_values positions = {.type = {TS_OPAQUE, sizeof(char *)}, .rank = 1, .block = POSITIONS_AT_ONCE};
    if (!values) {
        positions.element = ts_h5_string_type();
        positions.text = positions.variable = true;
        values = &positions;
    }
    copy *copies = ts_allocate(to->files, sizeof *copies, error);
    bool failed = !copies;
    for (int file = 0; file < to->files && !failed; file++)
        failed = create_dataset(to, file, target, values, copies + file, error);
    const int64_t count = to->axis ? to->axis->count : values->rows;
    for (int64_t first = 0; first < count && !failed; first += values->block) {
        const ts_span places = {first, ts_min(values->block, count - first)};
        failed = (values == &positions ? spell_positions : ts_values_read)(values, to->axis, places, error) ||
                 (recoding && ts_values_to_codes(values, recoding->first_code, recoding->categories, error)) ||
                 write_block(to, places, values, recoding, copies, error);
    }
    for (int file = 0; copies && file < to->files; file++) {
        const ts_recipients one = {to->file + file, 1, .name = to->name};
        if (copies[file].dataset > 0 && H5Dclose(copies[file].dataset) < 0 && !failed)
            failed = fail_at(to, target, "write it", error);
        /* No checksum is defined for records that hold strings. */
        if (!failed && (values->text || !values->variable))
            failed = add_attribute(&one, target, "crc32", ts_h5_type((ts_type){TS_UNSIGNED, 4, false}),
                                   H5Screate(H5S_SCALAR), &copies[file].crc, error);
        ts_buffer_free(&copies[file].rows);
    }
    free(copies);
    ts_values_close(&positions);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_copy_rows(const ts_recipients *to, const char *target, ts_values *values, const ts_recoding *recoding,
                       ts_error *error)
{
    if (to->file_of || !values || values->variable)
        return write_each(to, target, values, recoding, error);
    /* What is the same in every file is compressed once. */
    ts_recipients first = *to;
    first.files = 1;
    ts_status status = write_each(&first, target, values, recoding, error);
    hid_t links = ts_h5_link_properties();
    for (int file = 1; file < to->files && status == TS_OK; file++)
        if (H5Ocopy(to->file[0], target, to->file[file], target, H5P_DEFAULT, links) < 0)
            status = fail_at(to, target, "write it", error);
    ts_h5_close(&links);
    return status;
}

ts_status ts_create_group(const ts_recipients *to, const char *target, ts_error *error)
{
    hid_t links = ts_h5_link_properties();
    ts_status status = TS_OK;
    for (int file = 0; *target && file < to->files && status == TS_OK; file++) {
        if (H5Lexists(to->file[file], target, H5P_DEFAULT) > 0)
            continue;
        hid_t group = H5Gcreate2(to->file[file], target, links, H5P_DEFAULT, H5P_DEFAULT);
        status = group < 0 ? fail_at(to, target, "create it", error) : TS_OK;
        ts_h5_close(&group);
    }
    ts_h5_close(&links);
    return status;
}

ts_status ts_add_texts(const ts_recipients *to, const char *target, const char *name, const char *const *texts,
                       int count, ts_error *error)
{
    const hid_t space = H5Screate_simple(count < 0 ? 0 : 1, &(hsize_t){(hsize_t)count}, NULL);
    return add_attribute(to, target, name, ts_h5_string_type(), space, (const void *)texts, error);
}

ts_status ts_add_flag(const ts_recipients *to, const char *target, const char *name, bool value, ts_error *error)
{
    return add_attribute(to, target, name, ts_h5_type((ts_type){TS_BOOL, 1, false}), H5Screate(H5S_SCALAR), &value,
                         error);
}

static bool is_kept(const char *attribute, bool reencoded)
{
    static const char *const ours[] = {"crc32", "treeslice_*"};
    static const char *const layout[] = {"shape", "dims", "h5sparse_*", "encoding-*"};
    for (int i = 0; i < TS_COUNT(ours); i++)
        if (fnmatch(ours[i], attribute, 0) == 0)
            return false;
    for (int i = 0; reencoded && i < TS_COUNT(layout); i++)
        if (fnmatch(layout[i], attribute, 0) == 0)
            return false;
    return true;
}

/* Only checks the attribute if there are no recipients. */
static ts_status copy_attribute(const ts_recipients *to, const char *target, const ts_node *origin, const char *name,
                                ts_error *error)
{
    hid_t attribute = H5Aopen(origin->id, name, H5P_DEFAULT);
    hid_t type = H5Aget_type(attribute);
    hid_t space = H5Aget_space(attribute);
    const int64_t count = H5Sget_simple_extent_npoints(space);
    void *data = count < 0 ? NULL : ts_allocate(count + 1, (int64_t)H5Tget_size(type), error);
    ts_status status = TS_OK;
    if (H5Tdetect_class(type, H5T_REFERENCE) > 0)
        status =
            ts_fail(error, "%s: its attribute '%s' holds object references, which cannot be copied to another file",
                    origin->name, name);
    else if (!data || (count > 0 && H5Aread(attribute, type, data) < 0))
        status = ts_fail(error, "%s: cannot read its attribute '%s'", origin->name, name);
    else if (to)
        status = add_attribute(to, target, name, H5Tcopy(type), H5Scopy(space), data, error);
    if (data && count > 0)
#if H5_VERSION_GE(1, 12, 0)
        H5Treclaim(type, space, H5P_DEFAULT, data);
#else
        H5Dvlen_reclaim(type, space, H5P_DEFAULT, data);
#endif
    free(data);
    ts_h5_close(&space);
    ts_h5_close(&type);
    ts_h5_close(&attribute);
    return status;
}

ts_status ts_copy_attributes(const ts_recipients *to, const char *target, const ts_node *root, const char *origin,
                             bool reencoded, ts_error *error)
{
    ts_node node = {0};
    char name[TS_MAX_NAME];
    bool failed = origin && ts_node_open(&node, root, origin, error);
    for (int i = 0; origin && !failed && ts_attribute_name(&node, i, name); i++)
        failed = is_kept(name, reencoded) && copy_attribute(to, target, &node, name, error);
    ts_node_close(&node);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_check_attributes(const ts_node *root, const char *origin, ts_error *error)
{
    TS_H5_READ_SCOPE(root->name);
    return ts_copy_attributes(NULL, NULL, root, origin, false, error);
}
