/* Every rank reads and writes its own batches. In a round each takes an equal run of them; the ranks exchange only
 * tallies, from which each works out where its results go, and CRCs. */
#include "partition/links.h"
#include "partition/slot.h"

#include <stdlib.h>
#include <string.h>

#define ROUND_BYTES (32 * TS_MIB) /* for each rank: enough to even out batches of unequal cost */
enum { MOST_PER_ROUND = 64 };

/* What a rank tells the others about its run of batches. Two runs in a row add up to a longer one, so the exchange
 * does not grow with the length of a round. */
typedef struct {
    ts_tally tally[TS_MAX_PARTS];
    uint32_t crc[TS_MAX_PARTS];
    bool pause;
} summary;

typedef struct {
    const ts_team *team;
    const ts_work *work;
    ts_slot *slots;
    int slot_count;
    int count;          /* this rank's batches in this round */
    summary *summaries; /* by rank */
} rounds;

static ts_tally join_tallies(ts_tally first, ts_tally second)
{
    const ts_place end = ts_place_after(ts_place_after((ts_place){0}, first), second);
    return (ts_tally){end.count, {.advance = end.base, .restarts = first.carry.restarts || second.carry.restarts}};
}

static void exchange_summaries(const rounds *self)
{
    MPI_Request request;
    MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, self->summaries, sizeof(summary), MPI_BYTE,
                   self->team->links->all, &request);
    ts_wait(&request);
}

/* Ranks take batches in rank order, so the lowest rank's first failure is the first in batch order. Collective. */
static ts_status agree_on_slots(const rounds *self, ts_error *error)
{
    for (const ts_slot *slot = self->slots; slot < self->slots + self->count; slot++)
        if (slot->error.status != TS_OK) {
            *error = slot->error;
            return ts_team_agree(self->team, error->status, error);
        }
    return ts_team_agree(self->team, TS_OK, error);
}

static void compute_round(const rounds *self, int64_t first)
{
    const ts_work *work = self->work;
#pragma omp parallel for schedule(dynamic) num_threads(self->team->threads)
    for (int i = 0; i < self->count; i++) {
        ts_slot_begin(self->slots + i, first + i);
        ts_slot_read(self->slots + i, work);
        ts_slot_compute(self->slots + i, work);
    }
    summary *own = self->summaries + self->team->rank;
    memset(own, 0, sizeof *own);
    for (int i = 0; i < self->count; i++)
        for (int column = 0; column < work->plan.columns; column++)
            own->tally[column] = join_tallies(own->tally[column], self->slots[i].tally[column]);
}

/* Places this rank's batches, and returns where the round ends. */
static ts_cursor place_round(const rounds *self, ts_cursor cursor)
{
    const ts_plan *plan = &self->work->plan;
    for (int rank = 0; rank < self->team->ranks; rank++) {
        ts_cursor own = cursor;
        for (int i = 0; rank == self->team->rank && i < self->count; i++) {
            memcpy(self->slots[i].place, own.end, sizeof own.end);
            ts_cursor_advance(&own, plan, self->slots[i].tally, NULL);
        }
        ts_cursor_advance(&cursor, plan, self->summaries[rank].tally, NULL);
    }
    return cursor;
}

static void write_round(const rounds *self)
{
    const ts_work *work = self->work;
    ts_cursor own = {0};
#pragma omp parallel for ordered schedule(dynamic) num_threads(self->team->threads)
    for (int i = 0; i < self->count; i++) {
        ts_slot *slot = self->slots + i;
        uint32_t crc[TS_MAX_PARTS] = {0};
        ts_slot_encode(slot, work);
        for (int column = 0; column < work->plan.columns && slot->error.status == TS_OK; column++)
            crc[column] = ts_piece_of(&slot->batch.out[column]).crc;
#pragma omp ordered
        {
            ts_slot_write(slot, slot->batch.out, work);
            ts_cursor_advance(&own, &work->plan, slot->tally, crc);
        }
        work->flush(work->sink);
    }
    summary *told = self->summaries + self->team->rank;
    memcpy(told->crc, own.crc, sizeof own.crc);
    told->pause = work->pause(work->sink);
}

static ts_status run_round(rounds *self, ts_cursor *cursor, bool *pause, ts_error *error)
{
    const ts_team *team = self->team;
    const ts_work *work = self->work;
    const int64_t each = ts_min(self->slot_count, ts_divide_up(work->plan.batches - cursor->batches, team->ranks));
    const int64_t last = ts_min(cursor->batches + each * team->ranks, work->plan.batches);
    const int64_t first = cursor->batches + each * team->rank;
    self->count = (int)ts_clamp(last - first, 0, each);

    compute_round(self, first);
    if (agree_on_slots(self, error))
        return error->status;
    exchange_summaries(self);
    const ts_cursor end = place_round(self, *cursor);
    if (ts_team_agree(team, work->extend(work->sink, &end, error), error))
        return error->status;
    write_round(self);
    if (agree_on_slots(self, error))
        return error->status;

    exchange_summaries(self);
    for (const summary *told = self->summaries; told < self->summaries + team->ranks; told++) {
        ts_cursor_advance(cursor, &work->plan, told->tally, told->crc);
        *pause = *pause || told->pause;
    }
    cursor->batches = last;
    work->written(work->sink, cursor);
    return TS_OK;
}

ts_status ts_run_rounds(const ts_team *team, const ts_work *work, ts_cursor *cursor, ts_effort *effort, ts_error *error)
{
    const int64_t per_thread = ts_min(ROUND_BYTES / work->plan.batch_bytes, MOST_PER_ROUND) / team->most_threads;
    rounds self = {.team = team, .work = work, .slot_count = team->most_threads * (int)ts_max(2, per_thread)};
    self.slots = ts_allocate(self.slot_count, sizeof *self.slots, error);
    self.summaries = ts_allocate(team->ranks, sizeof *self.summaries, error);
    const bool ready = self.slots && self.summaries;
    ts_status status = ts_team_agree(team, ready ? TS_OK : TS_FAILED, error);
    for (bool pause = false; ready && status == TS_OK && !pause && cursor->batches < work->plan.batches;)
        status = run_round(&self, cursor, &pause, error);
    for (int i = 0; self.slots && i < self.slot_count; i++)
        ts_slot_retire(self.slots + i, effort);
    free(self.slots);
    free(self.summaries);
    return status;
}
