/* What the writers of each layout know of a tensor that is to be written. */
#pragma once

#include "io/output/output.h"
#include "io/tensor/tensor.h"

/* A tensor to be written. For a sparse one, `spec.nnz` is an upper bound; `spec.pointer_type` is widened to hold it. It
 * must stay where it is, and its source open, until the job's close step. Binsparse promises entries that are unique
 * and sorted by `spec.order`, which is for the caller to ensure. */
typedef struct {
    ts_tensor_spec spec;
    ts_layout layout;
    int coalesced;
    bool exact;              /* spec.nnz is the count itself, so the arrays need not grow as they are written */
    const ts_tensor *source; /* gives the values' file type and what else is carried over; may be NULL */

    /* The source's position of an index of the target, which picks the names of an .h5ad. Called as the file is
     * committed. If NULL, positions are unchanged. */
    int64_t (*position)(const void *context, int axis, int64_t index);
    const void *context;
} ts_tensor_target;
