/* What a slice of a sparse tensor keeps of its items and users: the item axis, and the numberings and names of the axes
 * whose coordinates are still ids. */
#pragma once

#include "core/slice/selection.h"
#include "io/array/ids.h"
#include "io/tensor/item_axis.h"

/* Starts zeroed. */
typedef struct {
    ts_ids items, users;
} ts_slice_ids;

/* What a tensor's item axis becomes in a slice. */
ts_status ts_slice_item_axis(const ts_tensor *tensor, const ts_selection *selection, ts_item_axis *items,
                             ts_error *error);

/* For a job's open step. */
ts_status ts_slice_ids_declare(ts_slice_ids *ids, const ts_tensor *tensor, const ts_selection *selection,
                               ts_output *output, ts_error *error);

void ts_slice_ids_close(ts_slice_ids *ids);
