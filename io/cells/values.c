#include "io/cells/values.h"

#include "core/algo/top_k.h"
#include "core/text/field.h"
#include "io/array/checksum.h"
#include "io/array/sources.h"
#include "io/hdf5/attribute.h"
#include "io/hdf5/h5.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLOCK_BYTES (512 * TS_KIB)
#define CHUNK_CACHE (8 * TS_MIB)
#define LARGEST_UNSTORED (16 * TS_MIB)

/* Rows are read as one span if it has at most this many for each that is wanted. */
enum { MOST_DILUTION = 8 };

/* Opens the dataset anew with a cache that holds its chunks, so that no block inflates one again. */
static ts_status open_dataset(ts_values *values, const ts_node *root, const char *path, ts_error *error)
{
    ts_node node = {0};
    ts_node file = {0};
    if (ts_node_open(&node, root, path, error))
        return TS_FAILED;
    memcpy(values->name, node.name, sizeof values->name);
    ts_status status = ts_node_is_dataset(&node) ? TS_OK : ts_fail(error, "%s: is not a dataset", node.name);
    char actual[4096] = ""; /* not the root's own file, if an external link led here */
    H5Fget_name(node.id, actual, sizeof actual);
    hid_t creation = H5Dget_create_plist(node.id);
    hid_t type = H5Dget_type(node.id);
    hsize_t chunk[H5S_MAX_RANK];
    int64_t bytes = 2 * (int64_t)H5Tget_size(type); /* a variable-length element takes two pointers' room */
    for (int axis = H5Pget_chunk(creation, H5S_MAX_RANK, chunk) - 1; axis >= 0; axis--)
        bytes = ts_size_multiply(bytes, (int64_t)chunk[axis]);
    values->compressed = H5Pget_nfilters(creation) > 0;
    const bool elsewhere = H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) > 0;
    hid_t space = H5Dget_space(node.id);
    if (!status && !elsewhere && H5Sget_simple_extent_npoints(space) > LARGEST_UNSTORED &&
        H5Dget_storage_size(node.id) == 0)
        status = ts_fail(error, "%s: declares elements that the file does not hold", node.name);
    if (!status && (ts_inputs_add(root->inputs, actual, error) ||
                    (elsewhere && ts_storage_check_sources(creation, root->inputs, actual, error))))
        status = TS_FAILED;
    ts_h5_close(&space);
    ts_h5_close(&type);
    ts_h5_close(&creation);
    ts_node_close(&node);
    if (status || ts_node_open(&file, root, "/", error))
        return TS_FAILED;
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, 1021, (size_t)ts_max(bytes, CHUNK_CACHE), H5D_CHUNK_CACHE_W0_DEFAULT);
    values->dataset = H5Dopen2(file.id, path, access);
    status = values->dataset < 0 ? ts_h5_fail(error, values->name, "open it") : TS_OK;
    ts_h5_close(&access);
    ts_node_close(&file);
    return status;
}

/* A member is read as a compound that has no other. One that is an array gives the values more axes. */
static ts_status choose_member(ts_values *values, const char *member, ts_error *error)
{
    const int index = H5Tget_member_index(values->element, member);
    hid_t type = H5Tget_member_type(values->element, (unsigned)index);
    if (index < 0 || type < 0 || values->rank != 1)
        return ts_fail(error, "%s: is not a list of records with the member '%s'", values->name, member);
    ts_h5_close(&values->memory);
    ts_h5_close(&values->element);
    values->memory = H5Tcreate(H5T_COMPOUND, H5Tget_size(type));
    H5Tinsert(values->memory, member, 0, type);
    values->element = type;
    if (H5Tget_class(type) != H5T_ARRAY || H5Tget_array_ndims(type) >= TS_MAX_RANK)
        return TS_OK;
    hsize_t shape[H5S_MAX_RANK];
    values->rank += H5Tget_array_dims2(type, shape);
    for (int axis = 1; axis < values->rank; axis++)
        values->shape[axis] = (int64_t)shape[axis - 1];
    values->row_elements = ts_size_product(values->shape + 1, values->rank - 1);
    values->element = H5Tget_super(type);
    ts_h5_close(&type);
    return TS_OK;
}

ts_status ts_values_open(ts_values *values, const ts_node *root, ts_source source, ts_values_view view, ts_error *error)
{
    TS_H5_READ_SCOPE(root->name);
    if (open_dataset(values, root, source.path, error))
        return TS_FAILED;
    hid_t type = H5Dget_type(values->dataset);
    hid_t space = H5Dget_space(values->dataset);
    hsize_t shape[H5S_MAX_RANK];
    values->memory = H5Tcopy(type);
    values->element = H5Tcopy(type);
    values->rank = H5Sget_simple_extent_type(space) == H5S_NULL ? -1 : H5Sget_simple_extent_dims(space, shape, NULL);
    ts_h5_close(&space);
    ts_h5_close(&type);
    for (int axis = 0; axis < values->rank; axis++)
        values->shape[axis] = (int64_t)(shape[axis] > INT64_MAX ? INT64_MAX : shape[axis]);
    const int leading = view == TS_BY_ROWS && values->rank > 0 ? 1 : values->rank;
    values->escaped = source.escaped;
    values->flat = values->rank == 1;
    values->rows = values->rank < 0 ? 0 : ts_size_product(values->shape, leading);
    values->stored_per_row = values->rank < 0 ? 1 : ts_size_product(values->shape + leading, values->rank - leading);
    values->row_elements = source.field ? 1 : values->stored_per_row;
    values->field = ts_max(0, source.field - 1);
    values->rank = source.field ? 1 : values->rank;
    if (source.member && choose_member(values, source.member, error))
        return TS_FAILED;
    if (H5Tdetect_class(values->element, H5T_REFERENCE) > 0)
        return ts_fail(error, "%s: holds object references, which cannot be copied to another file", values->name);

    const bool string = H5Tget_class(values->element) == H5T_STRING;
    if (string && view == TS_BY_ROWS) {
        values->string_width = H5Tis_variable_str(values->element) > 0 ? 0 : (int64_t)H5Tget_size(values->element);
        ts_h5_close(&values->element);
        values->element = ts_h5_string_type();
    }
    values->text = string && H5Tis_variable_str(values->element) > 0;
    values->variable = ts_h5_is_variable(values->element);
    values->type = ts_h5_describe(values->element);
    const int64_t row_bytes = ts_size_multiply(values->stored_per_row, (int64_t)H5Tget_size(values->memory));
    values->block = ts_max(1, BLOCK_BYTES / ts_max(row_bytes, 8));
    return TS_OK;
}

/* Frees what HDF5 allocated for the last block. */
static void reclaim(ts_values *values)
{
    if (values->variable && values->stored_count > 0) {
        hid_t space = H5Screate_simple(1, &(hsize_t){(hsize_t)values->stored_count}, NULL);
#if H5_VERSION_GE(1, 12, 0)
        H5Treclaim(values->memory, space, H5P_DEFAULT, values->stored.data);
#else
        H5Dvlen_reclaim(values->memory, space, H5P_DEFAULT, values->stored.data);
#endif
        ts_h5_close(&space);
    }
    values->stored_count = 0;
}

void ts_values_close(ts_values *values)
{
    TS_H5_LOCK_SCOPE();
    reclaim(values);
    ts_h5_close(&values->memory);
    ts_h5_close(&values->element);
    ts_h5_close(&values->dataset);
    ts_buffer_free(&values->data);
    ts_buffer_free(&values->stored);
    ts_buffer_free(&values->positions);
    ts_buffer_free(&values->strings);
    *values = (ts_values){0};
}

ts_status ts_source_check_crc(const ts_node *root, ts_source source, ts_error *error)
{
    ts_node node = {0};
    ts_checksum checksum;
    const bool failed =
        source.path && (ts_node_open(&node, root, source.path, error) ||
                        (ts_attribute_exists(&node, "crc32") && ts_dataset_checksum(&node, &checksum, error)));
    ts_node_close(&node);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_values_expect(const ts_values *values, int64_t length, ts_error *error)
{
    if (values->rank < 1 || values->rows != length)
        return ts_fail(error, "%s: has %" PRId64 " rows, but its axis has length %" PRId64, values->name,
                       values->rank < 1 ? 0 : values->rows, length);
    return TS_OK;
}

static ts_status make_room(ts_values *values, int64_t rows, ts_error *error)
{
    const int64_t count = ts_size_multiply(rows, values->stored_per_row);
    if (ts_buffer_resize(&values->stored, count, (int64_t)H5Tget_size(values->memory), error))
        return ts_error_at(error, "%s", values->name);
    if (values->variable)
        memset(values->stored.data, 0, (size_t)values->stored.size);
    values->stored_count = count;
    return TS_OK;
}

static ts_status read_rows(const ts_values *values, ts_span rows, int64_t slot, ts_error *error)
{
    const int64_t each = values->stored_per_row;
    char *to = (char *)values->stored.data + slot * each * (int64_t)H5Tget_size(values->memory);
    return ts_h5_read(values->dataset, values->memory, (ts_span){rows.first * each, rows.count * each}, to,
                      values->name, error);
}

/* Reads rows that lie far apart, in the file's order: HDF5 loads a whole block of its heap for each jump. */
static ts_status read_scattered(ts_values *values, int64_t *rows, int64_t count, ts_error *error)
{
    qsort(rows, (size_t)count, sizeof *rows, ts_compare_int64);
    for (int64_t i = 0; i < count && !values->flat; i++)
        if (read_rows(values, (ts_span){rows[i], 1}, i, error))
            return TS_FAILED;
    if (!values->flat)
        return TS_OK;
    hid_t space = H5Dget_space(values->dataset);
    hid_t memory = H5Screate_simple(1, &(hsize_t){(hsize_t)count}, NULL);
    ts_status status = TS_OK;
    if (H5Sselect_elements(space, H5S_SELECT_SET, (size_t)count, (const hsize_t *)rows) < 0 ||
        H5Dread(values->dataset, values->memory, memory, space, H5P_DEFAULT, values->stored.data) < 0)
        status = ts_h5_fail(error, values->name, "read it");
    ts_h5_close(&memory);
    ts_h5_close(&space);
    return status;
}

/* Gives strings of a fixed width their closing NUL, and an unwritten string its text. */
static ts_status point_at_strings(ts_values *values, int64_t count, ts_error *error)
{
    const int64_t width = values->string_width;
    if (width > 0) {
        if (ts_buffer_resize(&values->strings, count, width + 1, error))
            return TS_FAILED;
        for (int64_t i = 0; i < count; i++)
            *(char *)mempcpy((char *)values->strings.data + i * (width + 1), (char *)values->data.data + i * width,
                             (size_t)width) = '\0';
        if (ts_buffer_resize(&values->data, count, sizeof(char *), error))
            return TS_FAILED;
    }
    const char **string = (const char **)values->data.data;
    for (int64_t i = 0; i < count; i++)
        string[i] = width > 0 ? (char *)values->strings.data + i * (width + 1) : string[i] ? string[i] : "";
    /* A row that is selected twice shares its variable-length string, which must be decoded only once. */
    char **own = (char **)(width > 0 ? values->data.data : values->stored.data);
    for (int64_t i = 0; values->escaped && i < (width > 0 ? count : values->stored_count); i++)
        if (own[i])
            ts_decode_references(own[i]);
    return TS_OK;
}

ts_status ts_values_read(ts_values *values, const ts_axis *axis, ts_span places, ts_error *error)
{
    TS_H5_READ_SCOPE(values->name);
    /* Each row may lie in another chunk, and each string in another block of the heap. */
    ts_h5_expect(ts_size_multiply(ts_size_multiply(values->rows, values->stored_per_row),
                                  (int64_t)H5Tget_size(values->memory) + 64));
    reclaim(values);
    const int64_t width = values->string_width ? values->string_width : values->type.width;
    const int64_t row_bytes = ts_size_multiply(values->row_elements, width);
    if (ts_buffer_resize(&values->positions, places.count, 2 * sizeof(int64_t), error) ||
        ts_buffer_resize(&values->data, places.count, row_bytes, error))
        return ts_error_at(error, "%s", values->name);
    if (values->data.size == 0)
        return TS_OK;
    int64_t *wanted = values->positions.data;
    int64_t *sorted = wanted + places.count;
    int64_t low = INT64_MAX;
    int64_t high = 0;
    for (int64_t i = 0; i < places.count; i++) {
        sorted[i] = wanted[i] = axis ? ts_axis_at(axis, places.first + i) : places.first + i;
        low = ts_min(low, wanted[i]);
        high = ts_max(high, wanted[i]);
    }
    const bool near = high - low < MOST_DILUTION * places.count;
    if (make_room(values, near ? high - low + 1 : places.count, error) ||
        (near ? read_rows(values, (ts_span){low, high - low + 1}, 0, error)
              : read_scattered(values, sorted, places.count, error)))
        return TS_FAILED;

    const int64_t stride = values->stored_per_row * (int64_t)H5Tget_size(values->memory);
    const char *stored = (const char *)values->stored.data + values->field * width;
    for (int64_t i = 0; i < places.count; i++) {
        const int64_t slot =
            near ? wanted[i] - low
                 : (int64_t *)bsearch(wanted + i, sorted, (size_t)places.count, sizeof *sorted, ts_compare_int64) -
                       sorted;
        memcpy((char *)values->data.data + i * row_bytes, stored + slot * stride, (size_t)row_bytes);
    }
    return values->text ? point_at_strings(values, places.count * values->row_elements, error) : TS_OK;
}

ts_status ts_values_to_codes(ts_values *values, int first_code, int64_t categories, ts_error *error)
{
    if (!ts_type_is_integer(values->type) || values->rank != 1)
        return ts_fail(error, "%s: is not a list of integers, as a categorical's codes are", values->name);
    if (ts_convert_buffer(&values->data, TS_INT64, values->type, error))
        return TS_FAILED;
    int64_t *code = values->data.data;
    for (int64_t i = 0; i < values->data.size / (int64_t)sizeof *code; i++) {
        if (code[i] >= 0 && (code[i] < first_code || code[i] - first_code >= categories))
            return ts_fail(error, "%s: row %" PRId64 " has code %" PRId64 ", but there are %" PRId64 " categories",
                           values->name, ((const int64_t *)values->positions.data)[i], code[i], categories);
        code[i] = code[i] < 0 ? -1 : code[i] - first_code;
    }
    return TS_OK;
}
