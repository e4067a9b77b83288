#include "partition/plan/batching.h"

ts_even_batches ts_batch_evenly(int64_t total, int64_t cost, int64_t batch_bytes)
{
    const int64_t per_batch = ts_max(1, batch_bytes / ts_max(1, cost));
    return (ts_even_batches){total, per_batch, ts_max(1, ts_divide_up(total, per_batch))};
}

ts_span ts_even_batch(ts_even_batches even, int64_t index)
{
    const int64_t first = index * even.per_batch;
    return (ts_span){first, ts_min(even.per_batch, even.total - first)};
}

/* Where a batch ends: `skipped` entries into `row`, which is `entry` entries from the start. */
typedef struct {
    int64_t row, skipped, entry;
} boundary;

static ts_status end_batch(ts_row_batches *batching, int64_t skipped, ts_error *error)
{
    const boundary end = {batching->rows, skipped, batching->entries + skipped};
    batching->filled = 0;
    return ts_buffer_append(&batching->ends, &end, sizeof end, error);
}

/* How many of the entries that are left of a row go into this batch. */
static int64_t entries_to_take(const ts_row_batches *batching, ts_span left, int64_t entry_cost, int64_t chunk)
{
    const int64_t fitting = ts_clamp((batching->batch_bytes - batching->filled) / entry_cost, 1, left.count);
    const int64_t in_last_chunk = (left.first + fitting) % chunk;
    return in_last_chunk <= fitting ? fitting - in_last_chunk : fitting;
}

ts_status ts_row_batches_add(ts_row_batches *batching, const ts_span *rows, int64_t count, ts_error *error)
{
    const int64_t entry_cost = ts_max(1, batching->entry_cost);
    /* A batch that has room for less than two more chunks ends with the first that it completes. */
    const int64_t margin = ts_size_multiply(2 * batching->chunk, entry_cost);
    const bool aligned = margin > 0 && margin <= batching->batch_bytes / 4;
    const int64_t nearly_full = batching->batch_bytes - (aligned ? margin : 0);
    for (int64_t i = 0; i < count; i++) {
        if (batching->filled >= batching->batch_bytes && end_batch(batching, 0, error))
            return TS_FAILED;
        int64_t left = rows[i].count;
        while (!batching->whole_rows && left > 1 &&
               ts_size_multiply(left, entry_cost) > nearly_full - batching->filled) {
            const ts_span rest = {rows[i].first + rows[i].count - left, left};
            const int64_t taken = entries_to_take(batching, rest, entry_cost, aligned ? batching->chunk : 1);
            if (taken == left)
                break;
            left -= taken;
            if (end_batch(batching, rows[i].count - left, error))
                return TS_FAILED;
        }
        batching->filled = ts_size_add(batching->filled + batching->row_cost, ts_size_multiply(left, entry_cost));
        batching->entries = ts_size_add(batching->entries, rows[i].count);
        batching->rows++;
    }
    return TS_OK;
}

ts_status ts_row_batches_add_entries(ts_row_batches *batching, const int64_t *costs, int64_t count, bool ends,
                                     ts_error *error)
{
    if (batching->open_entries == 0 && batching->filled >= batching->batch_bytes && end_batch(batching, 0, error))
        return TS_FAILED;
    for (int64_t i = 0; i < count; i++, batching->open_entries++) {
        if (!batching->whole_rows && batching->filled > 0 && costs[i] > batching->batch_bytes - batching->filled &&
            end_batch(batching, batching->open_entries, error))
            return TS_FAILED;
        batching->filled = ts_size_add(batching->filled, costs[i]);
    }
    if (ends) {
        batching->filled = ts_size_add(batching->filled, batching->row_cost);
        batching->entries += batching->open_entries;
        batching->open_entries = 0;
        batching->rows++;
    }
    return TS_OK;
}

ts_status ts_row_batches_finish(ts_row_batches *batching, ts_error *error)
{
    const ts_status status = end_batch(batching, 0, error);
    batching->batches = batching->ends.size / (int64_t)sizeof(boundary);
    return status;
}

ts_row_batch ts_row_batches_at(const ts_row_batches *batching, int64_t index)
{
    const boundary *ends = batching->ends.data;
    const boundary start = index > 0 ? ends[index - 1] : (boundary){0};
    const boundary end = ends[index];
    const bool open_ended = end.skipped > 0;
    return (ts_row_batch){.rows = {start.row, end.row + open_ended - start.row},
                          .entries = {start.entry, end.entry - start.entry},
                          .skipped = start.skipped,
                          .open_ended = open_ended};
}

void ts_row_batches_free(ts_row_batches *batching)
{
    ts_buffer_free(&batching->ends);
}
