/* Bags of row numbers, wherever they are: the innermost level of a ragged tensor, or the rows of a CSR matrix with its
 * values as weights. */
#pragma once

#include "io/ragged/ragged.h"
#include "io/tensor/tensor.h"

/* Starts zeroed but for `matrix.assumed`, and must not move once it is open. */
typedef struct {
    bool is_ragged;
    ts_ragged ragged;
    ts_tensor matrix;
    const ts_rows *rows;     /* one for each bag */
    const ts_array *indices; /* one for each entry, for its name and type */
    bool weighted;
} ts_bags_file;

/* Finds the bags that "FILE" or "FILE:/path" names, and opens them. Their own weights are left aside unless
 * `use_weights`. */
ts_status ts_bags_open(ts_bags_file *bags, ts_inputs *inputs, const char *input, bool use_weights, ts_error *error);
void ts_bags_close(ts_bags_file *bags);

/* Reads a span of entries as raw chunks for ts_raw_decode; `weights` only if the bags are weighted. */
ts_status ts_bags_gather(const ts_bags_file *bags, ts_span entries, ts_buffer *indices, ts_buffer *weights,
                         ts_error *error);

/* The largest compressed chunk among the entries' arrays, in bytes; 0 if none is compressed. */
int64_t ts_bags_chunk_bytes(const ts_bags_file *bags);
