/* What a slice of a sparse tensor keeps of its items and users: the item axis, and the numberings and names of the axes
 * whose coordinates are still ids. */
#pragma once

#include "core/slice/selection.h"
#include "io/array/ids.h"
#include "io/tensor/tensor.h"

/* Starts zeroed. */
typedef struct {
    ts_ids items, users;
} ts_slice_ids;

/* For a job's open step. */
ts_status ts_slice_ids_declare(ts_slice_ids *ids, const ts_tensor *tensor, const ts_selection *selection,
                               ts_output *output, ts_error *error);

void ts_slice_ids_close(ts_slice_ids *ids);
