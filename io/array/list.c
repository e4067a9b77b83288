#include "io/array/list.h"

#include "io/array/npy.h"
#include "io/hdf5/attribute.h"
#include "io/hdf5/find.h"
#include "io/text/numbers.h"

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

static ts_status append_bools(const ts_text *text, ts_buffer *to, ts_error *error)
{
    for (int64_t field = 0; field < text->count; field++) {
        const int value = ts_text_bool(text, field);
        if (value < 0)
            return ts_fail(error, "%s: line %" PRId64 ", field %" PRId64 ": '%.40s' is neither true nor false",
                           text->name, text->line, field + 1, ts_text_field(text, field));
        if (ts_buffer_append(to, &(uint8_t){(uint8_t)value}, 1, error))
            return TS_FAILED;
    }
    return TS_OK;
}

static ts_status read_lines(ts_list *list, ts_text *text, ts_error *error)
{
    const int64_t columns = text->count;
    const bool mask = columns > 0 && ts_text_bool(text, 0) >= 0;
    memcpy(list->name, text->name, sizeof list->name);
    list->type = mask ? (ts_type){TS_BOOL, 1, false} : TS_INT64;
    while (text->count > 0) {
        if (text->count != columns && !list->uneven_line)
            list->uneven_line = text->line;
        if ((mask ? append_bools : ts_text_integers)(text, &list->in_memory, error) || ts_text_next(text, error))
            return TS_FAILED;
    }
    list->count = list->in_memory.size / list->type.width;
    list->rank = columns > 1 && list->count > columns && !list->uneven_line ? 2 : 1;
    list->shape[0] = list->rank == 2 ? list->count / columns : list->count;
    list->shape[1] = list->rank == 2 ? columns : 0;
    return TS_OK;
}

static ts_status open_text(ts_list *list, ts_inputs *inputs, const char *file, ts_error *error)
{
    ts_text text = {0};
    const bool failed = ts_text_open(&text, inputs, file, error) || read_lines(list, &text, error);
    ts_text_close(&text);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_list_open(ts_list *list, ts_inputs *inputs, const char *input, ts_error *error)
{
    if (ts_input_means_hdf5(input))
        return open_hdf5(list, inputs, input, error);
    return ts_is_npy(input) ? open_npy(list, inputs, input, error) : open_text(list, inputs, input, error);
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
