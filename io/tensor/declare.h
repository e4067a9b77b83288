/* Declaring a tensor's datasets and attributes in each layout that is written. */
#pragma once

#include "io/tensor/target.h"

/* Chooses the layout in which a part of `tensor`, of this `shape`, is written to `output`: `asked` (a ts_layout, or
 * -1), AnnData for an .h5ad, or else its own. AnnData has no COO, so a sorted COO matrix bound for it becomes CSR here:
 * call this before planning. */
ts_status ts_tensor_choose_layout(ts_tensor *tensor, const int64_t *shape, const ts_output *output, int asked,
                                  ts_layout *layout, ts_error *error);

/* Where compute writes a tensor's parts. Holds no pointers. */
typedef struct {
    int values;
    int index[TS_MAX_RANK];          /* by axis */
    ts_type index_type[TS_MAX_RANK]; /* what compute writes there: int32 or int64 */
    int pointers;                    /* int64 offsets with a ts_rebase, the leading 0 included */
    bool pointers_restart;           /* each matrix of a batch has its own offsets from 0; otherwise they run on */
} ts_tensor_columns;

/* Declares a tensor's datasets and attributes, or refuses one that the layout cannot hold. For a job's open step. */
ts_status ts_tensor_declare(ts_output *output, const ts_tensor_target *target, ts_tensor_columns *columns,
                            ts_error *error);

/* Declares the attributes that depend on how many entries were written. For a job's finish step. */
ts_status ts_tensor_finish(ts_output *output, const ts_tensor_target *target, const ts_tensor_columns *columns,
                           ts_error *error);
