#include "io/array/list.h"

#include "io/array/npy.h"
#include "io/hdf5/attribute.h"
#include "io/hdf5/find.h"
#include "io/text/items.h"

#include <inttypes.h>
#include <string.h>

static bool fits_a_list(ts_type type)
{
    return ts_type_is_integer(type) || type.kind == TS_BOOL;
}

bool ts_is_list(const ts_node *node)
{
    const ts_array array = ts_array_probe(node, NULL);
    return array.rank >= 0 && fits_a_list(array.type);
}

static ts_status describe_array(ts_list *list, ts_error *error)
{
    const ts_array *array = &list->array;
    memcpy(list->name, array->name, sizeof list->name);
    memcpy(list->shape, array->shape, sizeof list->shape);
    list->type = array->type;
    list->rank = array->rank;
    list->count = array->count;
    /* np.array([]) is float64. */
    if (list->count == 0 && list->type.kind == TS_FLOAT)
        list->type = TS_INT64;
    if (!fits_a_list(list->type))
        return ts_fail(error, "%s: holds %s values, not integers", list->name, ts_type_name(list->type));
    return TS_OK;
}

ts_status ts_list_open_node(ts_list *list, const ts_node *parent, const char *path, ts_error *error)
{
    return ts_array_open(&list->array, parent, path, error) ? TS_FAILED : describe_array(list, error);
}

static ts_status open_hdf5(ts_list *list, ts_inputs *inputs, const char *input, ts_error *error)
{
    ts_node node = {0};
    const bool failed = ts_node_find(&node, inputs, input, ts_is_list, "a dataset of integers", error) ||
                        ts_list_open_node(list, &node, NULL, error);
    if (!failed && list->type.width == 1 && ts_attribute_is(&node, "MATLAB_class", "logical"))
        list->type.kind = TS_BOOL;
    ts_node_close(&node);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status open_npy(ts_list *list, ts_inputs *inputs, const char *file, ts_error *error)
{
    ts_npy npy;
    if (ts_npy_open(&npy, &list->array, inputs, file, error) || describe_array(list, error))
        return TS_FAILED;
    if (!npy.column_major)
        return TS_OK;
    const ts_status status = ts_npy_load(&npy, &list->array, list->type, &list->in_memory, error);
    ts_array_close(&list->array);
    return status;
}

static ts_status append_bools(const ts_lines *lines, int64_t first, ts_buffer *to, ts_error *error)
{
    for (int64_t i = first; i < lines->count; i++) {
        const int value = ts_field_bool(lines->value[i]);
        if (value < 0)
            return ts_lines_refuse(lines, i, "is neither true nor false", error);
        if (ts_buffer_append(to, &(uint8_t){(uint8_t)value}, 1, error))
            return TS_FAILED;
    }
    return TS_OK;
}

static ts_status read_values(ts_list *list, ts_lines *lines, ts_list_shape *shape, ts_error *error)
{
    ts_status status = ts_lines_skip_headings(lines, error);
    int64_t first = lines->header_unnamed && lines->count > 1; /* past the row labels */
    if (!status && !first && lines->header_count == 1 && lines->count == 2 && lines->value[0].quoting == TS_QUOTED &&
        lines->value[1].quoting == TS_BARE)
        first = 1; /* R's write.table has no field above its quoted labels */
    if (!status && lines->count > 0 && ts_field_bool(lines->value[first]) >= 0)
        list->type = (ts_type){TS_BOOL, 1, false};
    for (; !status && lines->count > 0; status = ts_lines_next(lines, error)) {
        if (lines->count == first)
            return ts_lines_refuse(lines, 0, "is a row's label, and no value follows it", error);
        ts_list_shape_add(shape, lines->line, lines->count - first);
        if (list->type.kind == TS_BOOL ? append_bools(lines, first, &list->in_memory, error)
                                       : ts_lines_integers(lines, first, false, &list->in_memory, error))
            return TS_FAILED;
    }
    return status;
}

/* Without a header, only two columns and three rows or more are evidence enough. */
static bool numbers_rows(const ts_list *list, const ts_lines *lines, int64_t columns)
{
    const int64_t *values = list->in_memory.data;
    if (list->type.kind == TS_BOOL || list->uneven_line || columns < 2 || lines->header_unnamed ||
        (uint64_t)values[0] > 1)
        return false;
    for (int64_t row = 1; row < list->count / columns; row++)
        if (values[row * columns] != values[0] + row)
            return false;
    return lines->header_count > 0 ? list->rank == 2 || lines->header_count == 2 : columns == 2 && list->count >= 6;
}

static ts_status read_text(ts_list *list, ts_lines *lines, const ts_names *names, ts_error *error)
{
    ts_list_shape shape = {0};
    memcpy(list->name, lines->source.name, sizeof list->name);
    list->type = TS_INT64;
    if (names && ts_lines_read_names(lines, names, &list->in_memory, &shape, error))
        return TS_FAILED;
    const bool named = list->in_memory.size > 0;
    if (!named) {
        shape = (ts_list_shape){0};
        ts_lines_rewind(lines);
        if (read_values(list, lines, &shape, error))
            return TS_FAILED;
    }
    list->uneven_line = shape.uneven_line;
    list->count = list->in_memory.size / list->type.width;
    list->rank = shape.columns > 1 && list->count > shape.columns && !list->uneven_line ? 2 : 1;
    list->shape[0] = list->rank == 2 ? list->count / shape.columns : list->count;
    list->shape[1] = list->rank == 2 ? shape.columns : 0;
    list->numbers_rows = !named && numbers_rows(list, lines, shape.columns);
    if (!named && !list->numbers_rows && list->rank == 1 && list->count > 1 && list->count == shape.columns &&
        list->count == lines->header_count - lines->header_unnamed)
        return ts_fail(error,
                       "%s: is a table of one row under a header, not a list; if it is a list, remove the header",
                       list->name);
    return TS_OK;
}

ts_status ts_list_open_items(ts_list *list, ts_inputs *inputs, const char *input, ts_ids *ids, ts_error *error)
{
    if (ts_input_means_hdf5(input))
        return open_hdf5(list, inputs, input, error);
    if (ts_is_npy(input))
        return open_npy(list, inputs, input, error);
    if (ids && ts_ids_load(ids, error))
        return TS_FAILED;
    ts_lines lines = {.whole = ids && ids->names.count > 0};
    const bool failed =
        ts_lines_open(&lines, inputs, input, error) || read_text(list, &lines, lines.whole ? &ids->names : NULL, error);
    ts_lines_close(&lines);
    return failed ? error->status : TS_OK;
}

ts_status ts_list_open(ts_list *list, ts_inputs *inputs, const char *input, ts_error *error)
{
    return ts_list_open_items(list, inputs, input, NULL, error);
}

void ts_list_close(ts_list *list)
{
    ts_array_close(&list->array);
    ts_buffer_free(&list->in_memory);
}

ts_status ts_list_check_integers(const ts_list *list, ts_error *error)
{
    return list->type.kind == TS_BOOL ? ts_fail(error, "%s: holds bool values, not integers", list->name) : TS_OK;
}

ts_status ts_list_read(const ts_list *list, ts_span span, ts_type type, void *to, ts_error *error)
{
    if (span.count == 0)
        return TS_OK;
    if (list->array.storage)
        return ts_array_read(&list->array, span, type, to, error);
    ts_convert(to, type, (const char *)list->in_memory.data + span.first * list->type.width, list->type, span.count);
    return TS_OK;
}

ts_status ts_list_load(const ts_list *list, ts_type type, ts_buffer *to, ts_error *error)
{
    if (list->array.storage && list->count > 0)
        return ts_array_load(&list->array, type, to, error);
    if (ts_buffer_resize(to, list->count, type.width, error))
        return TS_FAILED;
    return ts_list_read(list, (ts_span){0, list->count}, type, to->data, error);
}

ts_status ts_list_load_ids(const ts_list *list, ts_buffer *ids, ts_error *error)
{
    if (ts_list_check_integers(list, error) || ts_list_load(list, TS_INT64, ids, error))
        return TS_FAILED;
    const int64_t *id = ids->data;
    for (int64_t row = 0; list->type.kind == TS_UNSIGNED && row < list->count; row++)
        if (id[row] < 0)
            return ts_fail(error, "%s: row %" PRId64 " has id %" PRIu64 ", which does not fit in int64", list->name,
                           row, (uint64_t)id[row]);
    return TS_OK;
}

ts_status ts_list_gather(const ts_list *list, const ts_span *spans, int64_t count, ts_buffer *raw, ts_error *error)
{
    if (list->array.storage && list->count > 0)
        return ts_array_gather(&list->array, spans, count, raw, error);
    return ts_raw_gather(&list->in_memory, list->type, spans, count, raw, error);
}
