#include "app/jobs/slice/slice.h"

#include "app/jobs/ragged/copy.h"
#include "app/jobs/slice/ids.h"
#include "app/jobs/slice/tensor.h"
#include "io/tensor/dropped.h"

#include <string.h>

typedef struct {
    const ts_slice_options *options;
    struct {
        enum { SPARSE, DENSE, RAGGED } kind;
        ts_slice_plan tensor;
        ts_copy_plan ragged;
    } plan;
    ts_slice slice;
    ts_slice_ids ids;
    ts_ragged_copy ragged;
    ts_selection sequences; /* of a ragged input; only read needs its list, which is therefore not replicated */
    ts_buffer sequence_list;
} slice_state;

typedef union {
    ts_entries_in tensor;
    ts_copy_in ragged;
} slice_in;

typedef union {
    ts_entries_scratch tensor;
    ts_copy_scratch ragged;
} slice_scratch;

static ts_replicated init(void *state, const void *options)
{
    slice_state *self = state;
    self->options = options;
    self->slice.plan = &self->plan.tensor;
    self->ragged.plan = &self->plan.ragged;
    return (ts_replicated){&self->plan, sizeof self->plan, {&self->slice.lists}};
}

static bool can_be_sliced(const ts_node *node)
{
    return ts_is_ragged(node) || ts_is_tensor(node);
}

static ts_status open_ragged(slice_state *self, const ts_node *node, ts_run *run, ts_error *error)
{
    self->plan.kind = RAGGED;
    if (self->options->layout > TS_PLAIN)
        return ts_invalid(error, TS_PARAM(layout) ": %s is ragged, and only the plain layout holds that", node->name);
    const ts_ragged *ragged;
    if (ts_ragged_copy_add(&self->ragged, node, &ragged, error))
        return error->status;
    const int64_t count = ts_ragged_count(ragged, 0);
    if (ts_selection_open(&self->sequences, run->inputs, &self->options->selection, 1, &count, TS_LISTS_REORDER,
                          &self->sequence_list, error))
        return error->status == TS_INVALID
                   ? ts_error_append(error, "; %s is ragged, so its one axis is its outermost level", ragged->name)
                   : error->status;
    return ts_ragged_copy_plan(&self->ragged, self->sequences.axis, 0, run, error);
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

static ts_status open_tensor(slice_state *self, const ts_node *node, ts_run *run, ts_error *error)
{
    const ts_slice_options *options = self->options;
    ts_slice *slice = &self->slice;
    ts_tensor *tensor = &slice->tensor;
    ts_tensor_target *target = &slice->target;
    ts_selection selection;
    tensor->assumed = options->assumed;
    if (ts_tensor_open(tensor, node, error) ||
        ts_selection_open(&selection, run->inputs, &options->selection, tensor->spec.rank, tensor->spec.shape,
                          TS_LISTS_REORDER, &slice->lists, error))
        return error->status;
    int64_t shape[TS_MAX_RANK] = {0};
    for (int axis = 0; axis < selection.rank; axis++) {
        shape[axis] = selection.axis[axis].count;
        if (resembles_a_mask(&selection.axis[axis]))
            ts_report_note(run->report,
                           "the 0s and 1s for axis %d are taken as indices; for a mask, save them as bools", axis);
    }
    if (ts_tensor_choose_layout(tensor, shape, run->output, options->layout, &target->layout, error) ||
        ts_slice_ids_declare(&self->ids, tensor, &selection, run->output, error))
        return error->status;

    target->spec = tensor->spec;
    memcpy(target->spec.shape, shape, sizeof shape);
    target->coalesced = tensor->coalesced;
    target->source = tensor;
    target->position = source_position;
    target->context = &slice->plan->entries.selection;
    self->plan.kind = tensor->spec.format == TS_DENSE ? DENSE : SPARSE;
    if (self->plan.kind == DENSE)
        ts_slice_dense_plan(slice, &selection, run);
    else if (ts_slice_sparse_plan(slice, &selection, options->layout == TS_BINSPARSE, run, error))
        return error->status;
    return ts_tensor_declare(run->output, target, &slice->plan->columns, error);
}

static ts_status open_input(void *state, ts_run *run, ts_error *error)
{
    slice_state *self = state;
    ts_node node = {0};
    ts_status status = ts_node_find(&node, run->inputs, self->options->input, can_be_sliced, "a tensor", error);
    if (status == TS_OK)
        status = (ts_is_ragged(&node) ? open_ragged : open_tensor)(self, &node, run, error);
    ts_node_close(&node);
    return status;
}

static ts_status prepare(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    slice_state *self = state;
    ts_entries_prepare(&self->plan.tensor.entries, &self->slice.lists, run);
    return TS_OK;
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    const slice_state *self = state;
    switch (self->plan.kind) {
    case RAGGED:
        return ts_ragged_copy_read(&self->ragged, batch, error);
    case DENSE:
        return ts_slice_dense_read(&self->slice, batch, error);
    default:
        return ts_entries_read(&self->slice.entries, batch->index, batch->in, batch->scratch, error);
    }
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const slice_state *self = state;
    switch (self->plan.kind) {
    case RAGGED:
        return ts_ragged_copy_compute(&self->plan.ragged, batch, error);
    case DENSE:
        return ts_slice_dense_compute(&self->plan.tensor, batch, error);
    default:
        return ts_slice_sparse_compute(&self->plan.tensor, batch, error);
    }
}

static ts_status finish(void *state, ts_run *run, ts_error *error)
{
    const slice_state *self = state;
    if (self->plan.kind == RAGGED)
        return TS_OK;
    ts_buffer dropped = {0};
    const bool failed = ts_tensor_finish(run->output, &self->slice.target, &self->slice.plan->columns, error) ||
                        ts_tensor_list_dropped(run->output, &self->slice.target, &dropped, error);
    if (!failed && *(const char *)dropped.data)
        ts_report_note(run->report, "not carried over: %s", (const char *)dropped.data);
    ts_buffer_free(&dropped);
    return failed ? error->status : TS_OK;
}

static void close_job(void *state)
{
    slice_state *self = state;
    ts_entries_close(&self->slice.entries);
    ts_tensor_close(&self->slice.tensor);
    ts_slice_ids_close(&self->ids);
    ts_ragged_copy_close(&self->ragged);
    ts_buffer_free(&self->sequence_list);
}

const ts_job ts_slice_job = {
    .state_bytes = sizeof(slice_state),
    .inputs = TS_BUFFERS_IN(slice_in),
    .scratches = TS_BUFFERS_IN(slice_scratch),
    .init = init,
    .open = open_input,
    .prepare = prepare,
    .read = read_batch,
    .compute = compute,
    .finish = finish,
    .close = close_job,
};
