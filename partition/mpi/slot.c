#include "partition/mpi/slot.h"

#include <stdlib.h>
#include <string.h>

ts_status ts_slot_init(ts_slot *slot, const ts_work *work, ts_error *error)
{
    slot->summary = ts_summaries_new(2, work->plan.layout.columns, error);
    if (!slot->summary)
        return TS_FAILED;
    slot->before = ts_summary_at(slot->summary, 1);
    return ts_batch_init(&slot->batch, work->plan.layout, error);
}

void ts_slot_free(ts_slot *slot, const ts_work *work, ts_timings *timings)
{
    ts_timings_add(timings, slot->timings);
    ts_batch_free(&slot->batch, work->plan.layout);
    ts_buffer_free(&slot->packed);
    free(slot->summary);
}

void ts_slot_begin(ts_slot *slot, const ts_work *work, int64_t index)
{
    ts_batch_reset(&slot->batch, work->plan.layout, index);
    slot->error.status = TS_OK;
}

/* A job may recover from a callee's failure, so what it returns counts, and not what it left in the error. */
static void run_step(ts_slot *slot, const ts_work *work, ts_batch_step *step, double *seconds)
{
    const double start = ts_seconds();
    if (step && slot->error.status == TS_OK)
        slot->error.status = step(work->state, &slot->batch, &slot->error);
    *seconds += ts_seconds() - start;
}

void ts_slot_read(ts_slot *slot, const ts_work *work)
{
    run_step(slot, work, work->read, &slot->timings.read);
}

void ts_slot_compute(ts_slot *slot, const ts_work *work)
{
    const ts_batch *batch = &slot->batch;
    ts_summary *summary = slot->summary;
    run_step(slot, work, work->compute, &slot->timings.compute);
    ts_summary_clear(summary);
    summary->batches = 1;
    summary->stop = ts_work_should_stop(work);
    if (slot->error.status != TS_OK)
        return;
    memcpy(summary->totals, batch->totals, sizeof summary->totals);
    for (int column = 0; column < summary->columns; column++) {
        summary->column[column] = ts_column_extent(work->columns + column, batch->out + column, batch->rebase[column]);
        /* A job may fill one column after another, and memory must not grow with their number. */
        if (batch->out[column].size == 0)
            ts_buffer_free(batch->out + column);
    }
}

void ts_slot_encode(ts_slot *slot, const ts_work *work)
{
    const double start = ts_seconds();
    const ts_batch *batch = &slot->batch;
    for (int column = 0; column < work->plan.layout.columns && slot->error.status == TS_OK; column++)
        ts_column_encode(work->columns + column, slot->before->column[column], batch->rebase[column].rebased,
                         batch->out + column, &slot->packed, &slot->error);
    slot->timings.compute += ts_seconds() - start;
}

void ts_slot_write(ts_slot *slot, const ts_work *work, const ts_buffer *parts)
{
    const double start = ts_seconds();
    for (int column = 0; column < work->plan.layout.columns && slot->error.status == TS_OK; column++)
        if (parts[column].size > 0) {
            slot->summary->column[column].crc = ts_encoded_of(parts + column).crc;
            slot->error.status =
                ts_writer_write(work->writer, column, slot->before->column[column].count, parts + column, &slot->error);
        }
    slot->timings.write += ts_seconds() - start;
}
