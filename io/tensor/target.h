/* What the writers of each layout know of a tensor that is to be written. */
#pragma once

#include "core/slice/selection.h"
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

    const ts_selection *selection; /* of the source; its positions are the names of an .h5ad. May be NULL */
    const char *element;           /* if set, it is only this element of an .h5ad, whose other parts are the caller's */
    bool transposed; /* CSR is declared as the CSC of the transpose, and CSC as CSR; the columns keep their axes */
} ts_tensor_target;
