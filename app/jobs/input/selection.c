#include "app/jobs/input/selection.h"

#include "core/algo/top_k.h"
#include "io/array/list.h"
#include "io/cells/cells.h"

#include <inttypes.h>
#include <stdlib.h>

/* Finds an axis for `parameter`. Unless `claimed` is NULL, refuses one that has been cut or claimed before. */
static ts_status claim_axis(const ts_selection *selection, const char *parameter, int64_t number,
                            bool claimed[TS_MAX_RANK], int *axis, ts_error *error)
{
    if (number == TS_AXIS_OBS || number == TS_AXIS_VAR)
        return ts_invalid(error, "%s: obs and var are axes only where cells and genes are sliced; give a number",
                          parameter);
    if (ts_selection_find_axis(selection, number, axis, error))
        return ts_error_at(error, "%s", parameter);
    if (!claimed)
        return TS_OK;
    if (claimed[*axis] || !ts_axis_is_whole(&selection->axis[*axis]))
        return ts_invalid(error, "%s: axis %d is selected twice", parameter, *axis);
    claimed[*axis] = true;
    return TS_OK;
}

static ts_status apply_bounds(ts_selection *selection, const ts_selection_options *options, bool claimed[TS_MAX_RANK],
                              ts_error *error)
{
    for (int i = 0, axis; i < options->axes.count; i++) {
        if (claim_axis(selection, TS_PARAM(axes), options->axes.value[i], claimed, &axis, error))
            return TS_INVALID;
        ts_axis_set_range(&selection->axis[axis], options->starts.value[i], options->ends.value[i], 1);
    }
    return TS_OK;
}

static ts_status read_mask(const ts_list *mask, ts_buffer *indices, ts_error *error)
{
    ts_buffer block = {0};
    bool failed = (mask->array.storage && ts_array_check_stored(&mask->array, error)) ||
                  ts_buffer_resize(&block, ts_min(TS_MIB, mask->count), sizeof(int64_t), error);
    const int64_t *keep = block.data;
    for (int64_t first = 0; first < mask->count && !failed; first += TS_MIB) {
        const ts_span span = {first, ts_min(TS_MIB, mask->count - first)};
        int64_t count = indices->size / (int64_t)sizeof(int64_t);
        failed = ts_list_read(mask, span, TS_INT64, block.data, error) ||
                 ts_buffer_resize(indices, count + span.count, sizeof(int64_t), error);
        for (int64_t i = 0; i < span.count && !failed; i++) {
            ((int64_t *)indices->data)[count] = first + i;
            count += keep[i] != 0;
            if ((uint64_t)keep[i] > 1 && mask->type.kind != TS_BOOL)
                failed = ts_fail(error,
                                 "%s: element %" PRId64 " is %" PRId64
                                 ", but a mask holds 0 and 1; " TS_PARAM(take) " reads indices",
                                 mask->name, first + i, keep[i]);
        }
        indices->size = count * (int64_t)sizeof(int64_t);
    }
    ts_buffer_free(&block);
    return failed ? TS_FAILED : TS_OK;
}

/* As a mask, a lone 0 would select nothing, which no one asks for. */
static bool may_be_mask(const int64_t *index, int64_t count, int64_t length)
{
    for (int64_t i = 0; i < count; i++)
        if ((uint64_t)index[i] > 1)
            return false;
    return count == length && (count > 1 || (count == 1 && index[0] == 1));
}

static ts_status read_indices(const ts_list *list, bool mask, int axis, int64_t length, ts_buffer *indices,
                              ts_error *error)
{
    for (int i = 0; i < list->rank; i++)
        if (list->uneven_line || (list->shape[i] != 1 && list->shape[i] != list->count))
            return ts_fail(error, "%s: has several rows and columns, but %s needs one row or column%s", list->name,
                           mask ? TS_PARAM(mask) : TS_PARAM(take),
                           list->array.storage ? "" : "; pandas writes that with index=False, header=False");
    mask |= list->type.kind == TS_BOOL;
    if (mask && list->count != length)
        return ts_fail(error, "%s: is a mask of length %" PRId64 ", but axis %d has length %" PRId64, list->name,
                       list->count, axis, length);
    if (mask)
        return read_mask(list, indices, error);
    if (ts_list_load(list, TS_INT64, indices, error))
        return TS_FAILED;
    const int64_t *index = indices->data;
    for (int64_t i = 0; i < list->count && list->type.kind == TS_UNSIGNED; i++)
        if (index[i] < 0)
            return ts_fail(error, "%s: element %" PRId64 " is %" PRIu64 ", outside axis %d, which has length %" PRId64,
                           list->name, i, (uint64_t)index[i], axis, length);
    if (may_be_mask(index, list->count, length))
        return ts_fail(error,
                       "%s: has a 0 or a 1 for each index of axis %d; give a mask with " TS_PARAM(
                           mask) ", or if these are indices, write one as %" PRId64 " less",
                       list->name, axis, length);
    return TS_OK;
}

ts_status ts_selection_replace(ts_selection *selection, int axis, ts_buffer *indices, ts_buffer *lists, ts_error *error)
{
    ts_selection whole;
    ts_selection_init(&whole, 1, &selection->axis[axis].length);
    selection->axis[axis] = whole.axis[0];
    return ts_selection_take(selection, axis, indices, false, lists, error);
}

/* Keeps those of an axis's selected indices that are among the rising `indices` of a mask. */
static ts_status keep_masked(ts_selection *selection, int axis, ts_buffer *indices, ts_buffer *lists, ts_error *error)
{
    const ts_axis *selected = &selection->axis[axis];
    const size_t count = (size_t)indices->size / sizeof(int64_t);
    if (ts_axis_is_whole(selected) || count == 0)
        return ts_selection_replace(selection, axis, indices, lists, error);
    ts_buffer kept = {0};
    bool failed = false;
    for (int64_t place = 0; place < selected->count && !failed; place++) {
        const int64_t index = ts_axis_at(selected, place);
        failed = bsearch(&index, indices->data, count, sizeof index, ts_compare_int64) &&
                 ts_buffer_append(&kept, &index, sizeof index, error);
    }
    failed = failed || ts_selection_replace(selection, axis, &kept, lists, error);
    ts_buffer_free(&kept);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status apply_list(ts_selection *selection, ts_inputs *inputs, ts_axis_input take, bool mask, ts_list_use use,
                            bool claimed[TS_MAX_RANK], ts_buffer *lists, ts_error *error)
{
    int axis;
    ts_list list = {0};
    ts_buffer indices = {0};
    bool failed =
        claim_axis(selection, mask ? TS_PARAM(mask) : TS_PARAM(take), take.axis, mask ? NULL : claimed, &axis, error) ||
        ts_cells_refuse_codes(inputs, take.input, error) || ts_list_open(&list, inputs, take.input, error) ||
        read_indices(&list, mask, axis, selection->axis[axis].length, &indices, error);
    if (!failed && (mask ? keep_masked(selection, axis, &indices, lists, error)
                         : ts_selection_take(selection, axis, &indices, use == TS_LISTS_FILTER, lists, error)))
        failed = ts_error_at(error, "%s", list.name);
    ts_buffer_free(&indices);
    ts_list_close(&list);
    return failed ? error->status : TS_OK;
}

ts_status ts_selection_open(ts_selection *selection, ts_inputs *inputs, const ts_selection_options *options, int rank,
                            const int64_t *shape, ts_list_use use, ts_buffer *lists, ts_error *error)
{
    bool claimed[TS_MAX_RANK] = {false};
    ts_selection_init(selection, rank, shape);
    if (options->select && ts_selection_parse(selection, options->select, error))
        return ts_error_at(error, TS_PARAM(select));
    if (apply_bounds(selection, options, claimed, error))
        return TS_INVALID;
    for (int i = 0; i < options->take.count; i++)
        if (apply_list(selection, inputs, options->take.at[i], false, use, claimed, lists, error))
            return error->status;
    for (int i = 0; i < options->mask.count; i++)
        if (apply_list(selection, inputs, options->mask.at[i], true, use, claimed, lists, error))
            return error->status;
    return TS_OK;
}
