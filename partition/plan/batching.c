#include "partition/plan/batching.h"

ts_even_batches ts_batch_evenly(int64_t total, int64_t cost, int64_t batch_bytes)
{
    const int64_t per_batch = ts_max(1, batch_bytes / ts_max(1, cost));
    return (ts_even_batches){total, per_batch, ts_max(1, ts_divide_up(total, per_batch))};
}

ts_span ts_even_batch(ts_even_batches cuts, int64_t index)
{
    const int64_t first = index * cuts.per_batch;
    return (ts_span){first, ts_min(cuts.per_batch, cuts.total - first)};
}

/* Where a batch ends: `skipped` entries into `row`, which is `entry` entries from the start. */
typedef struct {
    int64_t row, skipped, entry;
} mark;

static ts_status cut_here(ts_row_batches *cuts, int64_t skipped, ts_error *error)
{
    const mark end = {cuts->rows, skipped, cuts->entries + skipped};
    cuts->filled = 0;
    return ts_buffer_append(&cuts->marks, &end, sizeof end, error);
}

ts_status ts_row_batches_add(ts_row_batches *cuts, const ts_span *rows, int64_t count, ts_error *error)
{
    const int64_t entry_cost = ts_max(1, cuts->entry_cost);
    for (int64_t i = 0; i < count; i++) {
        if (cuts->filled >= cuts->batch_bytes && cut_here(cuts, 0, error))
            return TS_FAILED;
        int64_t left = rows[i].count;
        while (!cuts->whole_rows && left > 1 && ts_size_multiply(left, entry_cost) > cuts->batch_bytes - cuts->filled) {
            left -= ts_max(1, (cuts->batch_bytes - cuts->filled) / entry_cost);
            if (cut_here(cuts, rows[i].count - left, error))
                return TS_FAILED;
        }
        cuts->filled = ts_size_add(cuts->filled + cuts->row_cost, ts_size_multiply(left, entry_cost));
        cuts->entries = ts_size_add(cuts->entries, rows[i].count);
        cuts->rows++;
    }
    return TS_OK;
}

ts_status ts_row_batches_finish(ts_row_batches *cuts, ts_error *error)
{
    const ts_status status = cut_here(cuts, 0, error);
    cuts->batches = cuts->marks.size / (int64_t)sizeof(mark);
    return status;
}

ts_row_batch ts_row_batches_at(const ts_row_batches *cuts, int64_t index)
{
    const mark *marks = cuts->marks.data;
    const mark start = index > 0 ? marks[index - 1] : (mark){0};
    const mark end = marks[index];
    const bool open_ended = end.skipped > 0;
    return (ts_row_batch){.rows = {start.row, end.row + open_ended - start.row},
                          .entries = {start.entry, end.entry - start.entry},
                          .skipped = start.skipped,
                          .open_ended = open_ended};
}

void ts_row_batches_free(ts_row_batches *cuts)
{
    ts_buffer_free(&cuts->marks);
}
