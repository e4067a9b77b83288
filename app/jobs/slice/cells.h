/* Slicing a whole single-cell data set into one .h5ad, or into one for each value of a column: the steps behind the
 * slice job. The matrices stream one after another, and everything else is written at the commit. */
#pragma once

#include "app/jobs/slice/options.h"
#include "app/jobs/slice/split.h"
#include "io/cells/write.h"

/* A batch's inputs are a ts_entries_in, and its scratch is this. */
typedef struct {
    ts_entries_scratch entries;
    ts_buffer sliced[TS_MATRIX_COLUMNS]; /* before they are split */
} ts_cells_scratch;

/* What compute knows of one matrix. Its columns are numbered from `first_column`. */
typedef struct {
    ts_slice_plan slice;
    int64_t first_batch;
    int first_column;
    ts_split split; /* of 0 files unless the data set is split */
} ts_matrix_plan;

/* Starts zeroed but for `lists`. The job replicates that, `plans` and `groups.block`. */
typedef struct {
    ts_buffer *lists;
    ts_buffer plans; /* a copy of `matrices`, whose pointers each rank sets for itself */
    ts_groups groups;
    ts_matrix_plan *matrices;
    int count;

    /* On a rank that reads. */
    ts_cells cells;
    ts_selection selection; /* of obs and var, in that order */
    ts_cells_slice rest;
    ts_slice *slices;
    int64_t largest_batch; /* of any matrix, in bytes */
} ts_cells_job;

/* Plans the slicing of `input`, which lies in self->cells: the whole data set, or a matrix of this `shape`. */
ts_status ts_cells_job_open(ts_cells_job *self, const ts_annotated *input, const int64_t *shape,
                            const ts_slice_options *options, ts_run *run, ts_error *error);
ts_status ts_cells_job_prepare(ts_cells_job *self, const ts_run *run, ts_error *error);
ts_status ts_cells_job_read(const ts_cells_job *self, ts_batch *batch, ts_error *error);
ts_status ts_cells_job_compute(const ts_cells_job *self, ts_batch *batch, ts_error *error);
void ts_cells_job_close(ts_cells_job *self);
