/* Cutting work into contiguous batches of about equal cost. A cut never changes a result, only who computes it. */
#pragma once

#include "core/base/memory.h"

/* Things of equal cost. */
typedef struct {
    int64_t total, per_batch, batches;
} ts_even_batches;

/* Cuts `total` things of `cost` bytes each into batches of about `batch_bytes`. There is always at least one batch,
 * so that a job over nothing still writes its leading offsets. */
ts_even_batches ts_batch_evenly(int64_t total, int64_t cost, int64_t batch_bytes);

ts_span ts_even_batch(ts_even_batches even, int64_t index);

/* Rows of any length. Set the first five members, add every row in order, then finish. */
typedef struct {
    int64_t batch_bytes, row_cost, entry_cost;
    bool whole_rows;       /* never cut inside a row; otherwise one huge row is spread over many batches */
    int64_t chunk;         /* entries that are inflated together, and so are best left in one batch; or 0 */
    int64_t rows, entries; /* added so far */
    int64_t batches;       /* set by ts_row_batches_finish; at least 1 */
    int64_t filled, open_entries;
    ts_buffer ends;
} ts_row_batches;

/* A batch of rows. Rows and entries are counted in the order in which they were added. */
typedef struct {
    ts_span rows;    /* every row that it holds any part of */
    ts_span entries; /* its entries */
    int64_t skipped; /* entries of its first row that earlier batches hold */
    bool open_ended; /* its last row goes on in the next batch */
} ts_row_batch;

/* Adds rows. Where they start matters only if there are chunks. */
ts_status ts_row_batches_add(ts_row_batches *batching, const ts_span *rows, int64_t count, ts_error *error);

/* Adds entries that each have a cost of their own to a row, which goes on in the next call unless it `ends`. */
ts_status ts_row_batches_add_entries(ts_row_batches *batching, const int64_t *costs, int64_t count, bool ends,
                                     ts_error *error);

ts_status ts_row_batches_finish(ts_row_batches *batching, ts_error *error);
ts_row_batch ts_row_batches_at(const ts_row_batches *batching, int64_t index);
void ts_row_batches_free(ts_row_batches *batching);
