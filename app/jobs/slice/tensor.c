#include "app/jobs/slice/tensor.h"

#include "app/jobs/input/blocks.h"
#include "io/output/part.h"

ts_status ts_slice_cut(ts_slice *slice, const ts_selection *whole, int layout, ts_run *run, ts_error *error)
{
    ts_tensor *tensor = &slice->tensor;
    ts_tensor_target *target = &slice->target;
    ts_selection own = *whole;
    const ts_selection *selection = &own;
    int64_t shape[TS_MAX_RANK] = {0};
    for (int axis = 0; axis < selection->rank; axis++)
        shape[axis] = selection->axis[axis].count;
    if (ts_tensor_choose_layout(tensor, shape, run->output, layout, &target->layout, error))
        return error->status;
    if (run->part.count > 1 && own.rank == 0)
        return ts_fail(error, "%s: is a scalar, which cannot be cut into " TS_PARAM(parts), tensor->spec.name);
    const int stacked = ts_entries_narrow(&tensor->spec, &own, run);
    if (run->part.count > 1 && stacked >= 0)
        ts_output_mark_part_axis(run->output, stacked);
    target->spec = tensor->spec;
    for (int axis = 0; axis < selection->rank; axis++)
        target->spec.shape[axis] = selection->axis[axis].count;
    target->coalesced = tensor->coalesced;
    target->source = tensor;
    target->selection = &slice->plan->entries.selection;
    slice->plan->transposes = target->transposed && tensor->spec.format == TS_DENSE;
    if (tensor->spec.format != TS_DENSE)
        return ts_slice_sparse_plan(slice, selection, layout == TS_BINSPARSE, run, error);
    (slice->plan->transposes ? ts_slice_transpose_plan : ts_slice_dense_plan)(slice, selection, run);
    return slice->plan->transposes
               ? TS_OK
               : ts_blocks_spill(&slice->spill, tensor, selection, slice->plan->block_axis, run, error);
}

ts_status ts_slice_read(const ts_slice *slice, ts_batch *batch, ts_error *error)
{
    if (slice->tensor.spec.format != TS_DENSE)
        return ts_entries_read(&slice->entries, batch->index, batch->in, batch->scratch, error);
    return (slice->plan->transposes ? ts_slice_transpose_read : ts_slice_dense_read)(slice, batch, error);
}

ts_status ts_slice_compute(const ts_slice_plan *plan, ts_batch *batch, ts_error *error)
{
    if (plan->entries.spec.format != TS_DENSE)
        return ts_slice_sparse_compute(plan, batch, error);
    return (plan->transposes ? ts_slice_transpose_compute : ts_slice_dense_compute)(plan, batch, error);
}

void ts_slice_close(ts_slice *slice)
{
    ts_spill_close(&slice->spill);
    ts_entries_close(&slice->entries);
    ts_tensor_close(&slice->tensor);
}
