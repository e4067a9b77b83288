#include "app/jobs/slice/slice.h"

#include "app/jobs/ragged/copy.h"
#include "app/jobs/slice/cells.h"
#include "app/jobs/slice/ids.h"
#include "io/hdf5/find.h"
#include "io/tensor/dropped.h"

#include <string.h>

typedef struct {
    const ts_slice_options *options;
    struct {
        enum { TENSOR, RAGGED, CELLS } kind;
        ts_slice_plan tensor;
        ts_copy_plan ragged;
    } plan;
    ts_buffer lists; /* of the selection */
    ts_slice slice;
    ts_slice_ids ids;
    ts_cells_job cells;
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
    ts_cells_scratch cells;
} slice_scratch;

static ts_replicated init(void *state, const void *options)
{
    slice_state *self = state;
    self->options = options;
    self->slice.plan = &self->plan.tensor;
    self->slice.lists = self->cells.lists = &self->lists;
    self->ragged.plan = &self->plan.ragged;
    return (ts_replicated){
        &self->plan, sizeof self->plan, {&self->lists, &self->cells.plans, &self->cells.groups.block}};
}

static bool can_be_sliced(const ts_node *node)
{
    return ts_is_ragged(node) || ts_is_tensor(node);
}

static ts_status open_ragged(slice_state *self, const ts_node *node, ts_run *run, ts_error *error)
{
    self->plan.kind = RAGGED;
    if (ts_needs_annotations(&self->options->selection, &self->options->annotations) || self->options->split_by ||
        self->options->drop.count > 0)
        return ts_invalid(error, "%s is ragged, and has no cells and genes to select by", node->name);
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
    ts_run_narrow(run, self->sequences.axis);
    return ts_ragged_copy_plan(&self->ragged, self->sequences.axis, 0, run, error);
}

/* Whether the output is an AnnData, or a folder of them. */
static bool writes_cells(const slice_state *self, const ts_run *run)
{
    return self->options->split_by || ts_is_h5ad_name(ts_output_file(run->output));
}

static ts_status open_cells(slice_state *self, const ts_node *node, ts_run *run, ts_error *error)
{
    ts_cells *cells = &self->cells.cells;
    ts_annotated input = {node->name, cells};
    self->plan.kind = CELLS;
    if (ts_cells_open(cells, node, error))
        return error->status;
    ts_cells_axes_of(cells, node, &input.axes);
    const int64_t shape[] = {cells->length[cells->transposed], cells->length[!cells->transposed]};
    return ts_cells_job_open(&self->cells, &input, shape, self->options, run, error);
}

static ts_status open_tensor(slice_state *self, const ts_node *node, ts_run *run, ts_error *error)
{
    const ts_slice_options *options = self->options;
    ts_slice *slice = &self->slice;
    ts_tensor *tensor = &slice->tensor;
    ts_cells *cells = &self->cells.cells;
    ts_annotated input = {tensor->spec.name};
    const bool annotated = writes_cells(self, run) || ts_needs_annotations(&options->selection, &options->annotations);
    tensor->assumed = options->assumed;
    if (ts_tensor_open(tensor, node, error) || (annotated && ts_cells_open(cells, node, error)))
        return error->status;
    input.cells = tensor->spec.rank >= 2 && ts_cells_axes_of(cells, node, &input.axes) ? cells : NULL;
    if (input.cells && tensor->spec.rank == 2 && writes_cells(self, run)) {
        self->plan.kind = CELLS;
        return ts_cells_job_open(&self->cells, &input, tensor->spec.shape, options, run, error);
    }
    if (options->split_by)
        return ts_invalid(error, TS_PARAM(split_by) ": %s is no matrix of cells or genes", input.name);
    if (options->drop.count > 0)
        return ts_invalid(error, TS_PARAM(drop) " needs a single-cell file, and an output named *.h5ad");
    ts_selection selection;
    if (ts_annotated_select(&selection, &input, run->inputs, &options->selection, &options->annotations,
                            tensor->spec.rank, tensor->spec.shape, &self->lists, error) ||
        ts_slice_cut(slice, &selection, options->layout, run, error) ||
        ts_slice_ids_declare(&self->ids, tensor, &selection, run->output, error))
        return error->status;
    return ts_tensor_declare(run->output, &slice->target, &slice->plan->columns, error);
}

static ts_status open_input(void *state, ts_run *run, ts_error *error)
{
    slice_state *self = state;
    ts_node node = {0};
    ts_status status =
        writes_cells(self, run) ? ts_cells_choose(&node, run->inputs, self->options->input, error) : TS_OK;
    if (status == TS_OK && node.id > 0)
        status = open_cells(self, &node, run, error);
    else if (status == TS_OK && (status = ts_node_find(&node, run->inputs, self->options->input, can_be_sliced,
                                                       "a tensor", error)) == TS_OK)
        status = (ts_is_ragged(&node) ? open_ragged : open_tensor)(self, &node, run, error);
    ts_node_close(&node);
    return status;
}

static ts_status prepare(void *state, ts_run *run, ts_error *error)
{
    slice_state *self = state;
    if (self->plan.kind == CELLS)
        return ts_cells_job_prepare(&self->cells, run, error);
    ts_entries_prepare(&self->plan.tensor.entries, &self->lists, run);
    return TS_OK;
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    const slice_state *self = state;
    switch (self->plan.kind) {
    case RAGGED:
        return ts_ragged_copy_read(&self->ragged, batch, error);
    case CELLS:
        return ts_cells_job_read(&self->cells, batch, error);
    default:
        return ts_slice_read(&self->slice, batch, error);
    }
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const slice_state *self = state;
    switch (self->plan.kind) {
    case RAGGED:
        return ts_ragged_copy_compute(&self->plan.ragged, batch, error);
    case CELLS:
        return ts_cells_job_compute(&self->cells, batch, error);
    default:
        return ts_slice_compute(&self->plan.tensor, batch, error);
    }
}

static ts_status finish(void *state, ts_run *run, ts_error *error)
{
    slice_state *self = state;
    if (self->plan.kind != TENSOR)
        return TS_OK;
    if (((const ts_slice_totals *)run->totals)->unsorted > 0)
        self->slice.target.coalesced = 0;
    const ts_tensor *tensor = &self->slice.tensor;
    const bool in_cells = tensor->node.id > 0 && ts_is_in_cells(&tensor->node);
    ts_buffer dropped = {0};
    const bool failed = ts_tensor_finish(run->output, &self->slice.target, &self->slice.plan->columns, error) ||
                        (!in_cells && ts_tensor_list_dropped(run->output, tensor, &dropped, error));
    if (!failed && in_cells && strcmp(self->options->input, tensor->spec.name) != 0)
        ts_report_note(run->report, "only the matrix %s is written; an output named *.h5ad keeps the rest",
                       tensor->spec.name);
    else if (!failed && !in_cells && *(const char *)dropped.data)
        ts_report_note(run->report, "not carried over: %s", (const char *)dropped.data);
    ts_buffer_free(&dropped);
    return failed ? error->status : TS_OK;
}

static void close_job(void *state)
{
    slice_state *self = state;
    ts_slice_close(&self->slice);
    ts_cells_job_close(&self->cells);
    ts_slice_ids_close(&self->ids);
    ts_ragged_copy_close(&self->ragged);
    ts_buffer_free(&self->sequence_list);
}

#define SLICE_JOB                                                                                                      \
    .state_bytes = sizeof(slice_state), .inputs = TS_BUFFERS_IN(slice_in), .scratches = TS_BUFFERS_IN(slice_scratch),  \
    .init = init, .open = open_input, .prepare = prepare, .read = read_batch, .compute = compute, .finish = finish,    \
    .close = close_job

const ts_job ts_slice_job = {SLICE_JOB};
const ts_job ts_split_job = {SLICE_JOB, .is_member = ts_is_split_member};
