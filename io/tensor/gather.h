/* Reading a tensor's entries. However they are packed, the caller gets a coordinate and a value for each. */
#pragma once

#include "io/array/spill.h"
#include "io/tensor/tensor.h"

/* Read the coordinates on one axis, or the values with their dense dimensions, of spans of entries, as raw chunks for
 * ts_raw_decode. Coordinates exist for COO's sparse axes and for the inner axis of CSR and CSC. Values are opened
 * TS_AS_STORED, and are then of `value_type`. A dense tensor's entries are its elements, in row-major order. */
ts_status ts_tensor_gather_index(const ts_tensor *tensor, int axis, const ts_span *entries, int64_t count,
                                 ts_buffer *raw, ts_error *error);
ts_status ts_tensor_gather_values(const ts_tensor *tensor, const ts_span *entries, int64_t count, ts_buffer *raw,
                                  ts_error *error);

/* The same coordinates, of an inner axis, and values, for a spill whose rows are entries. Values that are not stored
 * entry by entry have no array. */
ts_spill_source ts_tensor_index_source(const ts_tensor *tensor, int axis);
ts_spill_source ts_tensor_values_source(const ts_tensor *tensor);
