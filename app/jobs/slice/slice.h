/* The slice command's state, and its steps for each kind of input. Private to app/slice*.c. */
#pragma once

#include "app/cli/selection_options.h"
#include "app/jobs/input/entries.h"
#include "app/jobs/ragged/copy.h"
#include "io/tensor/declare.h"

typedef struct {
    struct {
        enum { TS_SLICE_SPARSE, TS_SLICE_DENSE, TS_SLICE_RAGGED } kind;
        ts_entries_plan plan; /* of which a dense or ragged input uses only the shape and the selection */
        ts_tensor_columns columns;
        bool sorted;    /* the output promises entries that are sorted and unique */
        int block_axis; /* the axes from this one on are read whole, and cut in memory */
    } common;

    ts_selection_options options;
    int layout, assume;

    ts_tensor tensor;
    ts_tensor_target target;
    ts_entries entries;
    ts_even_batches blocks; /* of a dense input */
    ts_ragged_copy ragged;
    ts_buffer ragged_list;
} ts_slice;

/* The axes that are cut in memory. */
static inline ts_axes ts_slice_block_axes(const ts_slice *slice)
{
    const ts_selection *selection = &slice->common.plan.selection;
    return (ts_axes){selection->axis + slice->common.block_axis, selection->rank - slice->common.block_axis};
}

/* Each cuts the work and completes the target, whose shape and layout are set. */
ts_status ts_slice_sparse_plan(ts_slice *slice, const ts_selection *selection, ts_run *run, ts_error *error);
void ts_slice_dense_plan(ts_slice *slice, const ts_selection *selection, ts_run *run);

ts_status ts_slice_sparse_compute(const ts_slice *slice, ts_batch *batch, ts_error *error);

ts_status ts_slice_dense_read(const ts_slice *slice, ts_batch *batch, ts_error *error);
ts_status ts_slice_dense_compute(const ts_slice *slice, ts_batch *batch, ts_error *error);
