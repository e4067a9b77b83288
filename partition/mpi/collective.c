/* A slot's result is written in the next round, just before the slot is filled again. So writing and computing overlap,
 * among threads and among ranks, and do not take turns. */
#include "partition/mpi/collective.h"

#include "partition/mpi/handles.h"

#include <stdlib.h>

#define ROUND_BYTES (32 * TS_MIB) /* for each rank: enough to even out batches of unequal cost */
enum { MOST_PER_ROUND = 64 };

typedef struct {
    const ts_comm *comm;
    const ts_work *work;
    ts_slot *slots;
    int slot_count;
    int held;              /* slots with a result of the round before */
    ts_summary *by_slot;   /* of what each slot has just written */
    ts_summary *by_rank;   /* two for each rank: of what it has just written, and of what it has just computed */
    ts_summary *in_flight; /* of what all ranks have just computed */
} rounds;

static ts_summary *written_by(const rounds *self, int rank)
{
    return ts_summary_at(self->by_rank, 2 * rank);
}

static ts_summary *computed_by(const rounds *self, int rank)
{
    return ts_summary_at(self->by_rank, 2 * rank + 1);
}

static void write_and_refill(const rounds *self, ts_span batches)
{
    const ts_work *work = self->work;
#pragma omp parallel for schedule(dynamic) num_threads(self->comm->threads)
    for (int i = 0; i < self->slot_count; i++) {
        ts_slot *slot = self->slots + i;
        if (i < self->held) {
            ts_slot_encode(slot, work);
            ts_slot_write(slot, work, slot->batch.out);
            ts_writer_start_writeback(work->writer);
            ts_summary_copy(ts_summary_at(self->by_slot, i), slot->summary);
        }
        if (i < batches.count && slot->error.status == TS_OK) {
            ts_slot_begin(slot, work, batches.first + i);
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
    const int rank = self->comm->rank;
    ts_summary_clear(written_by(self, rank));
    ts_summary_clear(computed_by(self, rank));
    for (int i = 0; i < self->held; i++)
        ts_summary_append(written_by(self, rank), ts_summary_at(self->by_slot, i));
    for (int i = 0; i < computed; i++)
        ts_summary_append(computed_by(self, rank), self->slots[i].summary);
    MPI_Request request;
    MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, self->by_rank,
                   (int)(2 * ts_summary_bytes(self->by_rank->columns)), MPI_BYTE, self->comm->mpi->all, &request);
    ts_mpi_wait(&request);
}

/* Places the results that this rank holds, and sums up all ranks'. */
static void place_results(const rounds *self, const ts_summary *cursor)
{
    ts_summary_clear(self->in_flight);
    for (int rank = 0; rank < self->comm->ranks; rank++) {
        for (int i = 0; rank == self->comm->rank && i < self->held; i++) {
            ts_summary_copy(self->slots[i].before, i > 0 ? self->slots[i - 1].before : cursor);
            ts_summary_append(self->slots[i].before, i > 0 ? self->slots[i - 1].summary : self->in_flight);
        }
        ts_summary_append(self->in_flight, computed_by(self, rank));
    }
}

/* Writes the batches before `all`, and computes those. */
static ts_status run_round(rounds *self, ts_span all, ts_summary *cursor, ts_error *error)
{
    const ts_comm *comm = self->comm;
    const ts_work *work = self->work;
    const int64_t each = ts_divide_up(all.count, comm->ranks);
    const int count = (int)ts_clamp(all.count - each * comm->rank, 0, each);
    write_and_refill(self, (ts_span){all.first + each * comm->rank, count});
    if (agree_on_slots(self, error))
        return error->status;

    exchange_summaries(self, count);
    for (int rank = 0; rank < comm->ranks; rank++)
        ts_summary_append(cursor, written_by(self, rank));
    if (work->progress)
        work->progress(work->observer, cursor);
    self->held = count;
    place_results(self, cursor);
    return ts_comm_agree(comm, ts_writer_extend(work->writer, cursor, self->in_flight, error), error);
}

static ts_status run_rounds(rounds *self, ts_summary *cursor, ts_error *error)
{
    const int64_t most = (int64_t)self->slot_count * self->comm->ranks;
    ts_span all = {cursor->batches, 0};
    do {
        all.first += all.count;
        all.count = self->in_flight->stop ? 0 : ts_min(most, self->work->plan.batches - all.first);
        if (run_round(self, all, cursor, error))
            return error->status;
    } while (all.count > 0);
    return TS_OK;
}

static ts_status set_up(rounds *self, int columns, ts_error *error)
{
    self->slots = ts_allocate(self->slot_count, sizeof *self->slots, error);
    self->by_slot = ts_summaries_new(self->slot_count, columns, error);
    self->by_rank = ts_summaries_new(2 * (int64_t)self->comm->ranks, columns, error);
    self->in_flight = ts_summaries_new(1, columns, error);
    if (!self->slots || !self->by_slot || !self->by_rank || !self->in_flight)
        return TS_FAILED;
    for (int i = 0; i < self->slot_count; i++)
        if (ts_slot_init(self->slots + i, self->work, error))
            return TS_FAILED;
    return TS_OK;
}

ts_status ts_run_collective(const ts_comm *comm, const ts_work *work, ts_summary *cursor, ts_timings *timings,
                            ts_error *error)
{
    const int64_t per_thread = ts_min(ROUND_BYTES / work->plan.batch_bytes, MOST_PER_ROUND) / comm->most_threads;
    rounds self = {comm, work, .slot_count = comm->most_threads * (int)ts_max(2, per_thread)};
    const ts_status ready = set_up(&self, cursor->columns, error);
    ts_status status = ts_comm_agree(comm, ready, error);
    if (ready == TS_OK && status == TS_OK)
        status = run_rounds(&self, cursor, error);
    for (int i = 0; self.slots && i < self.slot_count; i++)
        ts_slot_free(self.slots + i, work, timings);
    free(self.slots);
    free(self.by_slot);
    free(self.by_rank);
    free(self.in_flight);
    return status;
}
