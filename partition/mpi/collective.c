/* Every rank reads and writes its own batches. In a round each takes an equal run of them; the ranks exchange only
 * tallies, from which each works out where its results go, and CRCs.
 *
 * A slot's result is written in the next round, just before the slot is filled again. So writing and computing overlap,
 * among threads and among ranks, and do not take turns. */
#include "core/batch/codec.h"
#include "partition/mpi/handles.h"
#include "partition/mpi/slot.h"

#include <stdlib.h>
#include <string.h>

#define ROUND_BYTES (32 * TS_MIB) /* for each rank: enough to even out batches of unequal cost */
enum { MOST_PER_ROUND = 64 };

/* A batch's tallies and CRCs, or those of several in a row, which add up to the same form. */
typedef struct {
    ts_tally tally[TS_MAX_PARTS];
    uint32_t crc[TS_MAX_PARTS];
} run;

/* What a rank tells the others after a round. */
typedef struct {
    run written, computed;
    bool pause;
} summary;

typedef struct {
    const ts_comm *comm;
    const ts_work *work;
    ts_slot *slots;
    run *written; /* by slot */
    int slot_count;
    int held;           /* slots with a result of the round before */
    summary *summaries; /* by rank */
} rounds;

static void join(run *all, const ts_plan *plan, const ts_tally *tally, const uint32_t *crc)
{
    for (int column = 0; column < plan->columns; column++) {
        ts_tally *sum = all->tally + column;
        const ts_place end = ts_place_after((ts_place){sum->count, sum->carry.advance}, tally[column]);
        *sum = (ts_tally){end.count,
                          {.advance = end.base, .restarts = sum->carry.restarts || tally[column].carry.restarts}};
        if (crc)
            all->crc[column] =
                ts_crc32_join(all->crc[column], crc[column], tally[column].count * plan->column[column].stored.width);
    }
}

static void write_slot(ts_slot *slot, const ts_work *work, run *written)
{
    ts_slot_encode(slot, work);
    ts_slot_write(slot, slot->batch.out, work);
    work->flush(work->sink);
    memcpy(written->tally, slot->tally, sizeof slot->tally);
    for (int column = 0; column < work->plan.columns && slot->error.status == TS_OK; column++)
        written->crc[column] = ts_encoded_of(&slot->batch.out[column]).crc;
}

static void turn_slots(const rounds *self, ts_span batches)
{
    const ts_work *work = self->work;
#pragma omp parallel for schedule(dynamic) num_threads(self->comm->threads)
    for (int i = 0; i < self->slot_count; i++) {
        ts_slot *slot = self->slots + i;
        if (i < self->held)
            write_slot(slot, work, self->written + i);
        if (i < batches.count && slot->error.status == TS_OK) {
            ts_slot_begin(slot, batches.first + i);
            ts_slot_read(slot, work);
            ts_slot_compute(slot, work);
        }
    }
}

/* Ranks take batches in rank order, so the lowest rank's first failure is the first in batch order. Collective. */
static ts_status agree_on_slots(const rounds *self, ts_error *error)
{
    for (const ts_slot *slot = self->slots; slot < self->slots + self->slot_count; slot++)
        if (slot->error.status != TS_OK) {
            *error = slot->error;
            return ts_comm_agree(self->comm, error->status, error);
        }
    return ts_comm_agree(self->comm, TS_OK, error);
}

static void exchange_summaries(const rounds *self, int computed)
{
    const ts_work *work = self->work;
    summary *own = self->summaries + self->comm->rank;
    memset(own, 0, sizeof *own);
    for (int i = 0; i < self->held; i++)
        join(&own->written, &work->plan, self->written[i].tally, self->written[i].crc);
    for (int i = 0; i < computed; i++)
        join(&own->computed, &work->plan, self->slots[i].tally, NULL);
    own->pause = work->pause(work->sink);
    MPI_Request request;
    MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, self->summaries, sizeof(summary), MPI_BYTE, self->comm->mpi->all,
                   &request);
    ts_wait(&request);
}

/* Places the results that this rank holds, and returns where all ranks' end. */
static ts_cursor place_results(const rounds *self, ts_cursor cursor)
{
    const ts_plan *plan = &self->work->plan;
    for (int rank = 0; rank < self->comm->ranks; rank++) {
        ts_cursor own = cursor;
        for (int i = 0; rank == self->comm->rank && i < self->held; i++) {
            memcpy(self->slots[i].place, own.end, sizeof own.end);
            ts_cursor_advance(&own, plan, self->slots[i].tally, NULL);
        }
        ts_cursor_advance(&cursor, plan, self->summaries[rank].computed.tally, NULL);
    }
    return cursor;
}

/* Writes the batches before `all`, and computes those. */
static ts_status run_round(rounds *self, ts_span all, ts_cursor *cursor, bool *pause, ts_error *error)
{
    const ts_comm *comm = self->comm;
    const ts_work *work = self->work;
    const int64_t each = ts_divide_up(all.count, comm->ranks);
    const int count = (int)ts_clamp(all.count - each * comm->rank, 0, each);
    turn_slots(self, (ts_span){all.first + each * comm->rank, count});
    if (agree_on_slots(self, error))
        return error->status;

    exchange_summaries(self, count);
    for (const summary *told = self->summaries; told < self->summaries + comm->ranks; told++) {
        ts_cursor_advance(cursor, &work->plan, told->written.tally, told->written.crc);
        *pause = *pause || told->pause;
    }
    cursor->batches = all.first;
    work->written(work->sink, cursor);
    self->held = count;
    const ts_cursor end = place_results(self, *cursor);
    return ts_comm_agree(comm, work->extend(work->sink, &end, error), error);
}

static ts_status run_rounds(rounds *self, ts_cursor *cursor, ts_error *error)
{
    const int64_t most = (int64_t)self->slot_count * self->comm->ranks;
    ts_span all = {cursor->batches, 0};
    bool pause = false;
    do {
        all.first += all.count;
        all.count = pause ? 0 : ts_min(most, self->work->plan.batches - all.first);
        if (run_round(self, all, cursor, &pause, error))
            return error->status;
    } while (all.count > 0);
    return TS_OK;
}

ts_status ts_run_rounds(const ts_comm *comm, const ts_work *work, ts_cursor *cursor, ts_timings *effort,
                        ts_error *error)
{
    const int64_t per_thread = ts_min(ROUND_BYTES / work->plan.batch_bytes, MOST_PER_ROUND) / comm->most_threads;
    rounds self = {.comm = comm, .work = work, .slot_count = comm->most_threads * (int)ts_max(2, per_thread)};
    self.slots = ts_allocate(self.slot_count, sizeof *self.slots, error);
    self.written = ts_allocate(self.slot_count, sizeof *self.written, error);
    self.summaries = ts_allocate(comm->ranks, sizeof *self.summaries, error);
    const bool ready = self.slots && self.written && self.summaries;
    ts_status status = ts_comm_agree(comm, ready ? TS_OK : TS_FAILED, error);
    if (ready && status == TS_OK)
        status = run_rounds(&self, cursor, error);
    for (int i = 0; self.slots && i < self.slot_count; i++)
        ts_slot_retire(self.slots + i, effort);
    free(self.slots);
    free(self.written);
    free(self.summaries);
    return status;
}
