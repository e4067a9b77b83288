#include "app/cli/selection_options.h"

#include "io/array/list.h"

#include <inttypes.h>
#include <stdlib.h>

#define MEMBER(name) offsetof(ts_selection_options, name)

const ts_option ts_selection_option_table[] = {
    {"select", "RANGES", TS_OPTION_TEXT, MEMBER(select), .help = "Ranges in NumPy's notation: '100:200,:,-5::2'"},
    {"axes", "A,...", TS_OPTION_TEXT, MEMBER(axes), .help = "Ranges in Paddle's notation: the axes to cut"},
    {"starts", "N,...", TS_OPTION_TEXT, MEMBER(starts), .help = "Where each of --axes starts"},
    {"ends", "N,...", TS_OPTION_TEXT, MEMBER(ends), .help = "Where each of --axes ends"},
    {"take", "AXIS=INPUT", TS_OPTION_TEXTS, MEMBER(take),
     .help = "A list of indices or a boolean mask, in HDF5, .npy or text; once for each axis"},
    {0},
};

/* Finds an axis for `option`, and refuses one that has been cut or claimed before. */
static ts_status claim_axis(const ts_selection *selection, const char *option, int64_t number,
                            bool claimed[TS_MAX_RANK], int *axis, ts_error *error)
{
    if (ts_selection_find_axis(selection, number, axis, error))
        return ts_error_at(error, "--%s", option);
    if (claimed[*axis] || !ts_axis_is_whole(&selection->axis[*axis]))
        return ts_invalid(error, "--%s: axis %d is selected twice", option, *axis);
    claimed[*axis] = true;
    return TS_OK;
}

static ts_status apply_bounds(ts_selection *selection, const ts_selection_options *options, bool claimed[TS_MAX_RANK],
                              ts_error *error)
{
    if (!options->axes || !options->starts || !options->ends)
        return ts_invalid(error, "--axes, --starts and --ends go together");
    int64_t axes[TS_MAX_RANK];
    int64_t starts[TS_MAX_RANK];
    int64_t ends[TS_MAX_RANK];
    int counts[3];
    if (ts_option_integers("axes", options->axes, axes, TS_MAX_RANK, &counts[0], error) ||
        ts_option_integers("starts", options->starts, starts, TS_MAX_RANK, &counts[1], error) ||
        ts_option_integers("ends", options->ends, ends, TS_MAX_RANK, &counts[2], error))
        return TS_INVALID;
    if (counts[1] != counts[0] || counts[2] != counts[0])
        return ts_invalid(error, "--axes, --starts and --ends must be equally long, but have %d, %d and %d numbers",
                          counts[0], counts[1], counts[2]);
    for (int i = 0, axis; i < counts[0]; i++) {
        if (claim_axis(selection, "axes", axes[i], claimed, &axis, error))
            return TS_INVALID;
        ts_axis_set_range(&selection->axis[axis], starts[i], ends[i], 1);
    }
    return TS_OK;
}

static ts_status read_mask(const ts_list *mask, ts_buffer *indices, ts_error *error)
{
    ts_buffer block = {0};
    bool failed = (mask->array.storage && ts_array_check_stored(&mask->array, error)) ||
                  ts_buffer_resize(&block, TS_MIB, 1, error);
    for (int64_t first = 0; first < mask->count && !failed; first += TS_MIB) {
        const ts_span span = {first, ts_min(TS_MIB, mask->count - first)};
        int64_t count = indices->size / (int64_t)sizeof(int64_t);
        failed = ts_list_read(mask, span, TS_UINT8, block.data, error) ||
                 ts_buffer_resize(indices, count + span.count, sizeof(int64_t), error);
        for (int64_t i = 0; i < span.count && !failed; i++) {
            ((int64_t *)indices->data)[count] = first + i;
            count += ((const uint8_t *)block.data)[i] != 0;
        }
        indices->size = count * (int64_t)sizeof(int64_t);
    }
    ts_buffer_free(&block);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status read_indices(const ts_list *list, int axis, int64_t length, ts_buffer *indices, ts_error *error)
{
    for (int i = 0; i < list->rank; i++)
        if (list->uneven_line || (list->shape[i] != 1 && list->shape[i] != list->count))
            return ts_fail(error, "%s: has several rows and columns, but --take needs one row or column%s", list->name,
                           list->array.storage ? "" : "; pandas writes that with index=False, header=False");
    if (list->type.kind == TS_BOOL && list->count != length)
        return ts_fail(error, "%s: is a mask of length %" PRId64 ", but axis %d has length %" PRId64, list->name,
                       list->count, axis, length);
    if (list->type.kind == TS_BOOL)
        return read_mask(list, indices, error);
    if (ts_list_load(list, TS_INT64, indices, error))
        return TS_FAILED;
    const int64_t *index = indices->data;
    for (int64_t i = 0; i < list->count && list->type.kind == TS_UNSIGNED; i++)
        if (index[i] < 0)
            return ts_fail(error, "%s: element %" PRId64 " is %" PRIu64 ", outside axis %d, which has length %" PRId64,
                           list->name, i, (uint64_t)index[i], axis, length);
    return TS_OK;
}

static ts_status apply_list(ts_selection *selection, ts_inputs *inputs, const char *text, ts_list_use use,
                            bool claimed[TS_MAX_RANK], ts_buffer *lists, ts_error *error)
{
    char *rest;
    const int64_t number = strtoll(text, &rest, 10);
    if (rest == text || rest[0] != '=' || rest[1] == '\0')
        return ts_invalid(error, "--take: '%s' is not AXIS=INPUT, such as 0=rows.npy", text);
    int axis;
    ts_list list = {0};
    ts_buffer indices = {0};
    bool failed = claim_axis(selection, "take", number, claimed, &axis, error) ||
                  ts_list_open(&list, inputs, rest + 1, error) ||
                  read_indices(&list, axis, selection->axis[axis].length, &indices, error);
    if (!failed && ts_selection_take(selection, axis, &indices, use == TS_LISTS_FILTER, lists, error))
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
        return ts_error_at(error, "--select");
    if ((options->axes || options->starts || options->ends) && apply_bounds(selection, options, claimed, error))
        return TS_INVALID;
    for (int i = 0; i < options->take.count; i++)
        if (apply_list(selection, inputs, options->take.text[i], use, claimed, lists, error))
            return error->status;
    return TS_OK;
}

ts_status ts_choose_sequences(ts_selected_sequences *sequences, ts_inputs *inputs, const ts_selection_options *options,
                              const ts_ragged *ragged, ts_list_use use, ts_buffer *lists, ts_error *error)
{
    const int64_t count = ts_ragged_count(ragged, 0);
    ts_selection selection;
    if (ts_selection_open(&selection, inputs, options, 1, &count, use, lists, error))
        return error->status == TS_INVALID
                   ? ts_error_append(error, "; %s is ragged, so its one axis is its outermost level", ragged->name)
                   : error->status;
    const ts_axis *axis = selection.axis;
    *sequences = (ts_selected_sequences){axis->first, axis->step, axis->count, axis->list};
    return TS_OK;
}
