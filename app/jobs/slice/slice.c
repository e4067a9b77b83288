#include "app/jobs/slice/slice.h"

#include "app/cli/tensor_options.h"
#include "io/tensor/dropped.h"

#include <string.h>

static bool can_be_sliced(const ts_node *node)
{
    return ts_is_ragged(node) || ts_is_tensor(node);
}

/* A ragged input is selected as one axis, its outermost level. Its job keeps a view of the list, which therefore stays
 * out of the shared blocks. */
static ts_status open_ragged(ts_slice *slice, const ts_node *node, ts_run *run, ts_error *error)
{
    slice->common.kind = TS_SLICE_RAGGED;
    if (slice->layout > TS_PLAIN)
        return ts_invalid(error, "--layout: %s is ragged, and only the plain layout holds that", node->name);
    const ts_ragged *ragged;
    if (ts_ragged_copy_add(&slice->ragged, node, &ragged, error))
        return error->status;
    ts_selected_sequences sequences;
    if (ts_choose_sequences(&sequences, run->inputs, &slice->options, ragged, TS_LISTS_REORDER, &slice->ragged_list,
                            error))
        return error->status;
    return ts_ragged_copy_plan(&slice->ragged, &sequences, 0, run, error);
}

static int64_t source_position(const void *selection, int axis, int64_t index)
{
    return ts_axis_at(&((const ts_selection *)selection)->axis[axis], index);
}

static bool resembles_a_mask(const ts_axis *axis)
{
    bool resembles = axis->listed && axis->count == axis->length && axis->length > 2;
    for (int64_t i = 0; resembles && i < axis->count; i++)
        resembles = ts_axis_at(axis, i) <= 1;
    return resembles;
}

static ts_status open_tensor(ts_slice *slice, const ts_node *node, ts_run *run, ts_error *error)
{
    ts_tensor *tensor = &slice->tensor;
    ts_tensor_target *target = &slice->target;
    ts_selection selection;
    tensor->assumed = ts_assumed_format(slice->assume);
    if (ts_tensor_open(tensor, node, error) ||
        ts_selection_open(&selection, run->inputs, &slice->options, tensor->spec.rank, tensor->spec.shape,
                          TS_LISTS_REORDER, run->shared, error))
        return error->status;
    int64_t shape[TS_MAX_RANK] = {0};
    for (int axis = 0; axis < selection.rank; axis++) {
        shape[axis] = selection.axis[axis].count;
        if (resembles_a_mask(&selection.axis[axis]))
            ts_run_say(run, "the 0s and 1s for axis %d are taken as indices; for a mask, save them as bools", axis);
    }
    if (ts_tensor_choose_layout(tensor, shape, run->output, slice->layout, &target->layout, error))
        return error->status;

    target->spec = tensor->spec;
    memcpy(target->spec.shape, shape, sizeof shape);
    target->coalesced = tensor->coalesced;
    target->source = tensor;
    target->position = source_position;
    target->context = &slice->common.plan.selection;
    if (tensor->spec.format == TS_DENSE)
        ts_slice_dense_plan(slice, &selection, run);
    else if (ts_slice_sparse_plan(slice, &selection, run, error))
        return error->status;
    return ts_tensor_declare(run->output, target, &slice->common.columns, error);
}

static ts_status open_input(void *state, ts_run *run, ts_error *error)
{
    ts_node node = {0};
    ts_status status = ts_node_find(&node, run->inputs, run->arguments[0], can_be_sliced, "a tensor", error);
    if (status == TS_OK)
        status = (ts_is_ragged(&node) ? open_ragged : open_tensor)(state, &node, run, error);
    ts_node_close(&node);
    return status;
}

static ts_status prepare(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    ts_entries_prepare(&((ts_slice *)state)->common.plan, run->shared, run);
    return TS_OK;
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    const ts_slice *slice = state;
    switch (slice->common.kind) {
    case TS_SLICE_RAGGED:
        return ts_ragged_copy_read(&slice->ragged, batch, error);
    case TS_SLICE_DENSE:
        return ts_slice_dense_read(slice, batch, error);
    default:
        return ts_entries_read(&slice->entries, batch, error);
    }
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const ts_slice *slice = state;
    switch (slice->common.kind) {
    case TS_SLICE_RAGGED:
        return ts_ragged_copy_compute(&slice->ragged, batch, error);
    case TS_SLICE_DENSE:
        return ts_slice_dense_compute(slice, batch, error);
    default:
        return ts_slice_sparse_compute(slice, batch, error);
    }
}

static ts_status finish(void *state, ts_run *run, ts_error *error)
{
    const ts_slice *slice = state;
    if (slice->common.kind == TS_SLICE_RAGGED)
        return TS_OK;
    ts_buffer left = {0};
    const bool failed = ts_tensor_finish(run->output, &slice->target, &slice->common.columns, error) ||
                        ts_tensor_list_dropped(run->output, &slice->target, &left, error);
    if (!failed && *(const char *)left.data)
        ts_run_say(run, "not carried over: %s", (const char *)left.data);
    ts_buffer_free(&left);
    return failed ? error->status : TS_OK;
}

static void close_input(void *state)
{
    ts_slice *slice = state;
    ts_entries_close(&slice->entries);
    ts_tensor_close(&slice->tensor);
    ts_ragged_copy_close(&slice->ragged);
    ts_buffer_free(&slice->ragged_list);
}

const ts_command ts_slice_command = {
    .name = "slice",
    .arguments = "INPUT -o OUT",
    .summary = "Cut ranges or lists of indices from a sparse, dense or ragged tensor",
    .example = "treeslice slice clicks.h5 --select ':,0:7,:' -o week.h5\n"
               "treeslice slice cells.h5ad --take 0=keep.npy --select ':,:2000' -o some.h5ad",
    .min_inputs = 1,
    .max_inputs = 1,
    .state_bytes = sizeof(ts_slice),
    .options = {{ts_selection_option_table, offsetof(ts_slice, options)},
                {ts_layout_option_table, offsetof(ts_slice, layout)},
                {ts_assume_option_table, offsetof(ts_slice, assume)}},
    .job = {.open = open_input,
            .common_bytes = offsetof(ts_slice, options),
            .prepare = prepare,
            .read = read_batch,
            .compute = compute,
            .finish = finish,
            .close = close_input},
};
