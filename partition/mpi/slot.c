#include "partition/mpi/slot.h"

#include "core/batch/codec.h"

#include <string.h>

int ts_slots_per_rank(const ts_comm *comm)
{
    return 2 * comm->most_threads + 4;
}

void ts_slot_begin(ts_slot *slot, int64_t index)
{
    ts_batch *batch = &slot->batch;
    batch->index = index;
    memset(batch->note, 0, sizeof batch->note);
    memset(batch->carry, 0, sizeof batch->carry);
    for (int part = 0; part < TS_MAX_PARTS; part++)
        batch->in[part].size = batch->out[part].size = 0;
    slot->tray = 0;
    slot->error.status = TS_OK;
}

/* A job may recover from a callee's failure, so what it returns counts, and not what it left in the error. */
static void run_step(ts_slot *slot, const ts_work *work, ts_status (*step)(const void *, ts_batch *, ts_error *),
                     double *seconds)
{
    const double start = ts_seconds();
    if (step && slot->error.status == TS_OK)
        slot->error.status = step(work->state, &slot->batch, &slot->error);
    *seconds += ts_seconds() - start;
}

void ts_slot_read(ts_slot *slot, const ts_work *work)
{
    run_step(slot, work, work->read, &slot->effort.read);
}

void ts_slot_compute(ts_slot *slot, const ts_work *work)
{
    run_step(slot, work, work->compute, &slot->effort.compute);
    memset(slot->tally, 0, sizeof slot->tally);
    for (int column = 0; column < work->plan.columns && slot->error.status == TS_OK; column++) {
        slot->tally[column].count = slot->batch.out[column].size / work->plan.column[column].computed.width;
        slot->tally[column].carry = slot->batch.carry[column];
    }
}

void ts_slot_encode(ts_slot *slot, const ts_work *work)
{
    const double start = ts_seconds();
    ts_batch *batch = &slot->batch;
    for (int column = 0; column < work->plan.columns && slot->error.status == TS_OK; column++)
        ts_column_encode(&work->plan.column[column], slot->place[column], batch->carry[column], &batch->out[column],
                         batch->scratch, &slot->error);
    slot->effort.compute += ts_seconds() - start;
}

void ts_slot_write(ts_slot *slot, const ts_buffer *shares, const ts_work *work)
{
    const double start = ts_seconds();
    for (int column = 0; column < work->plan.columns && slot->error.status == TS_OK; column++)
        if (shares[column].size > 0)
            slot->error.status =
                work->write(work->sink, column, slot->place[column].count, shares + column, &slot->error);
    slot->effort.write += ts_seconds() - start;
}

void ts_slot_retire(ts_slot *slot, ts_timings *effort)
{
    effort->read += slot->effort.read;
    effort->compute += slot->effort.compute;
    effort->write += slot->effort.write;
    ts_batch_free(&slot->batch);
}

void ts_cursor_advance(ts_cursor *cursor, const ts_plan *plan, const ts_tally *tally, const uint32_t *crc)
{
    cursor->batches++;
    for (int column = 0; column < plan->columns; column++) {
        cursor->end[column] = ts_place_after(cursor->end[column], tally[column]);
        if (crc && tally[column].count > 0)
            cursor->crc[column] = ts_crc32_join(cursor->crc[column], crc[column],
                                                tally[column].count * plan->column[column].stored.width);
    }
}
