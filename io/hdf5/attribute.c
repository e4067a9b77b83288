#include "io/hdf5/attribute.h"

#include "io/hdf5/h5.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    hid_t id, type;
    int64_t count;
} attribute;

static ts_status open_attribute(attribute *opened, const ts_node *node, const char *name, ts_error *error)
{
    if (!ts_attribute_exists(node, name))
        return ts_fail(error, "%s: has no attribute '%s'", node->name, name);
    opened->id = H5Aopen(node->id, name, H5P_DEFAULT);
    if (opened->id < 0)
        return ts_h5_fail(error, node->name, "open an attribute");
    opened->type = H5Aget_type(opened->id);
    hid_t space = H5Aget_space(opened->id);
    opened->count = H5Sget_simple_extent_npoints(space);
    ts_h5_close(&space);
    return TS_OK;
}

static void close_attribute(attribute *opened)
{
    ts_h5_close(&opened->type);
    ts_h5_close(&opened->id);
}

bool ts_attribute_exists(const ts_node *node, const char *name)
{
    TS_H5_READ_SCOPE(node->name);
    return H5Aexists(node->id, name) > 0;
}

bool ts_attribute_name(const ts_node *node, int index, char name[TS_MAX_NAME])
{
    TS_H5_READ_SCOPE(node->name);
    return H5Aget_name_by_idx(node->id, ".", H5_INDEX_NAME, H5_ITER_INC, (hsize_t)index, name, TS_MAX_NAME,
                              H5P_DEFAULT) >= 0;
}

/* False unless all are whole numbers. No stored number is wider than the int64 that it becomes. */
static bool read_whole_numbers(const attribute *opened, int64_t *values)
{
    const ts_type type = ts_h5_describe(opened->type);
    if (type.kind == TS_OPAQUE || type.kind == TS_COMPLEX)
        return false;
    if (opened->count > 0 && H5Aread(opened->id, opened->type, values) < 0)
        return false;
    ts_convert(values, type.kind == TS_FLOAT ? TS_FLOAT64 : TS_INT64, values, type, opened->count);
    for (int64_t i = 0; type.kind == TS_FLOAT && i < opened->count; i++) {
        double real;
        memcpy(&real, &values[i], sizeof real);
        if (!(fabs(real) <= 0x1p53) || real != floor(real))
            return false;
        values[i] = (int64_t)real;
    }
    return true;
}

ts_status ts_attribute_integers(const ts_node *node, const char *name, int64_t *values, int capacity, int *count,
                                ts_error *error)
{
    TS_H5_READ_SCOPE(node->name);
    attribute opened = {0};
    ts_status status = open_attribute(&opened, node, name, error);
    if (status == TS_OK && (opened.count < 0 || opened.count > capacity))
        status = ts_fail(error, "%s: attribute '%s' has %" PRId64 " values, but may have at most %d", node->name, name,
                         opened.count, capacity);
    if (status == TS_OK && !read_whole_numbers(&opened, values))
        status = ts_fail(error, "%s: attribute '%s' does not hold whole numbers", node->name, name);
    *count = status == TS_OK ? (int)opened.count : 0;
    close_attribute(&opened);
    return status;
}

ts_status ts_attribute_integer(const ts_node *node, const char *name, int64_t *value, ts_error *error)
{
    int count;
    return ts_attribute_exists(node, name) ? ts_attribute_integers(node, name, value, 1, &count, error) : TS_OK;
}

/* HDF5 converts between no two kinds of string, so each is read with the file's own type. */
static ts_status read_string(const attribute *opened, const ts_node *node, ts_buffer *text, ts_error *error)
{
    text->size = 0;
    if (H5Tis_variable_str(opened->type) > 0) {
        char *string = NULL;
        if (H5Aread(opened->id, opened->type, (void *)&string) < 0)
            return ts_h5_fail(error, node->name, "read an attribute");
        const ts_status status = ts_buffer_append(text, string, string ? (int64_t)strlen(string) : 0, error);
        H5free_memory(string);
        return status;
    }
    if (ts_buffer_resize(text, (int64_t)H5Tget_size(opened->type), 1, error))
        return TS_FAILED;
    if (H5Aread(opened->id, opened->type, text->data) < 0)
        return ts_h5_fail(error, node->name, "read an attribute");
    const char *bytes = text->data;
    text->size = (int64_t)strnlen(bytes, (size_t)text->size);
    while (H5Tget_strpad(opened->type) == H5T_STR_SPACEPAD && text->size > 0 && bytes[text->size - 1] == ' ')
        text->size--;
    return TS_OK;
}

ts_status ts_attribute_text(const ts_node *node, const char *name, ts_buffer *text, ts_error *error)
{
    TS_H5_READ_SCOPE(node->name);
    attribute opened = {0};
    ts_status status = open_attribute(&opened, node, name, error);
    if (status == TS_OK && (H5Tget_class(opened.type) != H5T_STRING || opened.count != 1))
        status = ts_fail(error, "%s: attribute '%s' is not a string", node->name, name);
    if (status == TS_OK)
        status = read_string(&opened, node, text, error);
    if (status == TS_OK)
        ((char *)text->data)[text->size] = '\0';
    close_attribute(&opened);
    return status;
}

bool ts_attribute_is(const ts_node *node, const char *name, const char *text)
{
    ts_buffer found = {0};
    ts_error ignored;
    const bool same = ts_attribute_text(node, name, &found, &ignored) == TS_OK && strcasecmp(found.data, text) == 0;
    ts_buffer_free(&found);
    return same;
}
