/* Dealing a sliced batch of one matrix among the files of a split. */
#pragma once

#include "app/jobs/slice/groups.h"
#include "app/jobs/slice/tensor.h"

/* A matrix has this many columns in each file at most: its values, indices and pointers. */
enum { TS_MATRIX_COLUMNS = 3 };

typedef struct {
    int files;
    ts_group_map map;
    /* Which axes are split: the compressed one, or a dense matrix's first; and the other. If both are, an entry is
     * kept only if they agree on its file. If neither is, every file gets all. */
    bool outer, inner;
} ts_split;

/* `sliced` holds what the slice's compute step made of the batch. Each file's columns follow the last one's in
 * batch->out. */
ts_status ts_split_sparse(const ts_split *split, const ts_slice_plan *plan, const ts_buffer *sliced, ts_batch *batch,
                          ts_error *error);
ts_status ts_split_dense(const ts_split *split, const ts_slice_plan *plan, const ts_buffer *sliced, ts_batch *batch,
                         ts_error *error);
