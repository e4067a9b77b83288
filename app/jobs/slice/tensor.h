/* Slicing one sparse or dense tensor: the steps behind the slice job. Its batches' buffers are a ts_entries_in and a
 * ts_entries_scratch. */
#pragma once

#include "app/jobs/input/entries.h"
#include "io/tensor/declare.h"

/* What compute knows. */
typedef struct {
    ts_entries_plan entries; /* of which a dense input uses only the shape and the selection */
    ts_tensor_columns columns;
    bool sorted;     /* the output promises entries that are sorted and unique */
    bool claimed;    /* the input says that they are, which is passed on if it is true */
    bool transposes; /* a dense matrix becomes CSC, to be declared as its transpose */
    int block_axis;  /* the axes from this one on are read whole, and cut in memory */
} ts_slice_plan;

/* A batch's totals. */
typedef struct {
    int64_t unsorted; /* 1 if its entries belie what is `claimed` */
} ts_slice_totals;

/* What a rank that reads knows. Starts zeroed but for `plan` and `lists`, which the job replicates. */
typedef struct {
    ts_slice_plan *plan;
    ts_buffer *lists; /* of the selection, which the slices of one job may share */
    ts_tensor tensor;
    ts_tensor_target target;
    ts_entries entries;
    ts_even_batches blocks; /* of a dense input */
    ts_spill spill;         /* those blocks, if they are taken out of order and a copy pays */
} ts_slice;

/* The axes that are cut in memory. */
static inline ts_axes ts_slice_block_axes(const ts_slice_plan *plan)
{
    const ts_selection *selection = &plan->entries.selection;
    return (ts_axes){selection->axis + plan->block_axis, selection->rank - plan->block_axis};
}

/* Cuts the work on an open tensor into run->batches and fills in the target, for the caller to declare. `layout` is as
 * for ts_tensor_choose_layout. */
ts_status ts_slice_cut(ts_slice *slice, const ts_selection *whole, int layout, ts_run *run, ts_error *error);
ts_status ts_slice_read(const ts_slice *slice, ts_batch *batch, ts_error *error);
ts_status ts_slice_compute(const ts_slice_plan *plan, ts_batch *batch, ts_error *error);
void ts_slice_close(ts_slice *slice);

/* Those call the following, by the tensor's format.
 *
 * Each cuts the work and completes the target, whose shape and layout are set. Entries that cannot stay sorted
 * are refused if the output is `binsparse_only`; otherwise Binsparse gives way to the plain layout. */
ts_status ts_slice_sparse_plan(ts_slice *slice, const ts_selection *selection, bool binsparse_only, ts_run *run,
                               ts_error *error);
void ts_slice_transpose_plan(ts_slice *slice, const ts_selection *selection, ts_run *run);
void ts_slice_dense_plan(ts_slice *slice, const ts_selection *selection, ts_run *run);

ts_status ts_slice_sparse_compute(const ts_slice_plan *plan, ts_batch *batch, ts_error *error);

ts_status ts_slice_dense_read(const ts_slice *slice, ts_batch *batch, ts_error *error);
ts_status ts_slice_dense_compute(const ts_slice_plan *plan, ts_batch *batch, ts_error *error);

ts_status ts_slice_transpose_read(const ts_slice *slice, ts_batch *batch, ts_error *error);
ts_status ts_slice_transpose_compute(const ts_slice_plan *plan, ts_batch *batch, ts_error *error);
