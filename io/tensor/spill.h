/* Some rows of a compressed CSR or CSC tensor, inflated once into a temporary file.
 *
 * Rows that are taken out of order come from chunks all over the input, so each batch would inflate most of it. */
#pragma once

#include "io/tensor/tensor.h"

/* Starts zeroed; `index.storage` is NULL until it is open. */
typedef struct {
    ts_buffer runs;   /* the ts_span of input entries that it holds: in order, and apart */
    ts_buffer starts; /* int64: where each lies in the arrays */
    ts_array index, values;
} ts_spill;

/* Copies the entries of `rows`, which may come in any order and repeat, on this rank's threads. The file is made
 * as `prefix`.XXXXXX, and unlinked at once. */
ts_status ts_spill_open(ts_spill *spill, const ts_tensor *tensor, const ts_span *rows, int64_t count,
                        const char *prefix, ts_error *error);

void ts_spill_close(ts_spill *spill);

/* As ts_tensor_gather_index and ts_tensor_gather_values, for spans of the input that it holds. */
ts_status ts_spill_gather(const ts_spill *spill, const ts_span *entries, int64_t count, ts_buffer *index,
                          ts_buffer *values, ts_error *error);
