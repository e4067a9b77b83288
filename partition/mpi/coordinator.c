/* The root, when it writes: its threads read batches, deal them to free seats or compute them, and write the results
 * in order. A run on one rank is the case of no seats.
 *
 * Four counters pass over the batches, each behind the one before: begun, placed, collected, written. A result stays
 * with its worker until it is collected, so the root's memory does not grow with the number of ranks. */
#include "partition/mpi/messages.h"

#include <stdlib.h>
#include <string.h>

enum { LANDING_SLOTS = 2, MOST_SEATS = 2048 /* far more than it takes to keep the root busy */ };

/* The root's own results queue behind all that it has dealt, and a batch being dealt holds its bay meanwhile. */
enum { QUEUEING_SLOTS = 4 };

typedef enum { FREE, BUSY, DEALING, COMPUTED, TO_ENCODE, LANDING, TO_WRITE } stage;

typedef struct {
    stage stage;
    ts_slot slot;
    ts_load load;
} bay;

/* A batch between its beginning and its writing. */
typedef struct {
    bay *bay;     /* where it is on the root; NULL while it is with a worker */
    ts_seat seat; /* rank 0 if the root computes it */
    ts_report report;
    ts_place place[TS_MAX_PARTS];
    MPI_Request reported, told;
} ticket;

typedef struct {
    const ts_comm *comm;
    const ts_work *work;
    ts_monitor monitor;

    bay *bays; /* the last LANDING_SLOTS take only workers' results, so that the oldest can always be collected */
    int bay_count;
    ticket *tickets; /* a ring, by batch index */
    int ticket_count;
    ts_seat *seats; /* a ring of the free ones */
    int seat_count;
    int64_t seats_taken, seats_freed;

    int64_t last; /* batches before this one will be begun */
    int64_t begun, collected, written;
    ts_cursor placed;
    ts_cursor *cursor;
    bool writing;
    ts_error *error;
    ts_status status;
} dealer;

static ticket *ticket_of(const dealer *self, int64_t index)
{
    return self->tickets + index % self->ticket_count;
}

/* The first free one, whose buffers are the likeliest to be in the cache. */
static bay *free_bay(bay *bays, int count)
{
    for (bay *at = bays; at < bays + count; at++)
        if (at->stage == FREE)
            return at;
    return NULL;
}

static void poll_bays(dealer *self)
{
    for (bay *at = self->bays; at < self->bays + self->bay_count; at++)
        if ((at->stage == DEALING || at->stage == LANDING) && ts_load_done(&at->load, self->comm))
            at->stage = at->stage == DEALING ? FREE : TO_WRITE;
}

static void place_batches(dealer *self)
{
    while (self->placed.batches < self->begun) {
        ticket *next = ticket_of(self, self->placed.batches);
        if (next->bay ? next->bay->stage != COMPUTED : !ts_request_done(&next->reported))
            return;
        if (next->bay) {
            memcpy(next->report.tally, next->bay->slot.tally, sizeof next->report.tally);
            memcpy(next->bay->slot.place, self->placed.end, sizeof self->placed.end);
            next->bay->stage = TO_ENCODE;
        } else {
            memcpy(next->place, self->placed.end, sizeof next->place);
            MPI_Isend(next->place, sizeof next->place, MPI_BYTE, next->seat.rank, next->seat.tag, self->comm->mpi->all,
                      &next->told);
            if (next->report.pause)
                self->last = self->begun;
        }
        ts_cursor_advance(&self->placed, &self->work->plan, next->report.tally, NULL);
    }
}

static void collect_results(dealer *self)
{
    for (; self->collected < self->placed.batches; self->collected++) {
        ticket *next = ticket_of(self, self->collected);
        if (next->seat.rank == 0)
            continue;
        next->bay = free_bay(self->bays + self->bay_count - LANDING_SLOTS, LANDING_SLOTS);
        if (!next->bay)
            return;
        next->bay->stage = LANDING;
        ts_load_receive(&next->bay->load, self->comm, next->seat, &next->bay->slot, next->bay->slot.batch.out);
    }
}

static ts_status write_batch(const ts_work *work, const ticket *next, ts_cursor *cursor)
{
    ts_slot *slot = &next->bay->slot;
    const ts_buffer *shares = next->seat.rank == 0 ? slot->batch.out : next->bay->load.parts;
    uint32_t crc[TS_MAX_PARTS];
    if (slot->error.status != TS_OK)
        return slot->error.status;
    for (int column = 0; column < work->plan.columns; column++) {
        slot->place[column] = cursor->end[column];
        crc[column] = ts_encoded_of(shares + column).crc;
    }
    ts_cursor_advance(cursor, &work->plan, next->report.tally, crc);
    slot->error.status = work->extend(work->sink, cursor, &slot->error);
    ts_slot_write(slot, shares, work);
    work->written(work->sink, cursor);
    return slot->error.status;
}

/* After a failure the batches under way still come through here, unwritten, so that no message is left behind. */
static bool write_next(dealer *self)
{
    ticket *next = ticket_of(self, self->written);
    if (self->writing || self->written == self->collected || next->bay->stage != TO_WRITE)
        return false;
    if (self->status == TS_OK) {
        self->writing = true;
        ts_monitor_leave(&self->monitor);
        const ts_status status = write_batch(self->work, next, self->cursor);
        pthread_mutex_lock(&self->monitor.lock);
        self->writing = false;
        if (status != TS_OK) {
            self->status = status;
            *self->error = next->bay->slot.error;
            self->last = self->begun;
        }
    }
    if (next->seat.rank != 0) {
        MPI_Wait(&next->told, MPI_STATUS_IGNORE); /* at once, since the result has answered it */
        self->seats[self->seats_freed++ % self->seat_count] = next->seat;
    }
    next->bay->stage = FREE;
    self->written++;
    ts_monitor_leave(&self->monitor);
    self->work->flush(self->work->sink);
    pthread_mutex_lock(&self->monitor.lock);
    return true;
}

static bool encode_next(dealer *self)
{
    bay *oldest = NULL;
    for (bay *at = self->bays; at < self->bays + self->bay_count; at++)
        if (at->stage == TO_ENCODE && (!oldest || at->slot.batch.index < oldest->slot.batch.index))
            oldest = at;
    if (!oldest)
        return false;
    oldest->stage = BUSY;
    ts_monitor_step(&self->monitor, ts_slot_encode, &oldest->slot, self->work);
    oldest->stage = TO_WRITE;
    return true;
}

static void deal(dealer *self, ticket *next)
{
    bay *from = next->bay;
    next->bay = NULL;
    next->seat = self->seats[self->seats_taken++ % self->seat_count];
    from->stage = DEALING;
    ts_load_send(&from->load, self->comm, next->seat, &from->slot, from->slot.batch.in);
    MPI_Irecv(&next->report, sizeof next->report, MPI_BYTE, next->seat.rank, next->seat.tag, self->comm->mpi->all,
              &next->reported);
}

static bool begin_next(dealer *self)
{
    const ts_work *work = self->work;
    bay *at = free_bay(self->bays, self->bay_count - LANDING_SLOTS);
    if (!at || self->begun == self->last || self->begun - self->written == self->ticket_count)
        return false;
    ticket *next = ticket_of(self, self->begun);
    *next = (ticket){.bay = at};
    at->stage = BUSY;
    ts_slot_begin(&at->slot, self->begun++);
    if (work->pause(work->sink))
        self->last = self->begun;

    const bool root_reads = work->plan.flow == TS_ROOT_READS_AND_WRITES;
    if (root_reads && work->read)
        ts_monitor_step(&self->monitor, ts_slot_read, &at->slot, work);
    if (self->seats_taken < self->seats_freed) {
        deal(self, next);
        return true;
    }
    if (!root_reads)
        ts_monitor_step(&self->monitor, ts_slot_read, &at->slot, work);
    ts_monitor_step(&self->monitor, ts_slot_compute, &at->slot, work);
    at->stage = COMPUTED;
    return true;
}

/* Steps nearer to the output come first: they free slots, and writing is the one step that threads cannot share.
 * But a root of one thread first fills any free seat, or its workers would stand idle while it writes. */
static void take_turns(dealer *self)
{
    pthread_mutex_lock(&self->monitor.lock);
    for (int idle = 0; self->written < self->last;) {
        place_batches(self);
        collect_results(self);
        poll_bays(self);
        const bool deals_first = self->comm->threads == 1 && self->seats_taken < self->seats_freed;
        if ((deals_first && begin_next(self)) || write_next(self) || encode_next(self) || begin_next(self))
            idle = 0;
        else
            ts_monitor_wait(&self->monitor, self->comm, ++idle);
    }
    ts_monitor_leave(&self->monitor);
}

static void dismiss_workers(dealer *self)
{
    for (bay *at = self->bays; at < self->bays + self->bay_count; at++)
        if (at->stage == DEALING)
            MPI_Waitall(at->load.pending, at->load.request, MPI_STATUSES_IGNORE);
    bay *from = self->bays;
    ts_slot_begin(&from->slot, TS_DISMISSED);
    for (int rank = 1; rank < self->comm->ranks; rank++)
        for (int tag = 0; tag < ts_slots_per_rank(self->comm); tag++) {
            ts_load_send(&from->load, self->comm, (ts_seat){rank, tag}, &from->slot, from->slot.batch.in);
            ts_wait(from->load.request);
        }
}

static ts_status set_up(dealer *self, ts_error *error)
{
    const int workers = self->comm->ranks - 1;
    const int slots = ts_slots_per_rank(self->comm);
    self->seats_freed = self->seat_count = (int)ts_min((int64_t)workers * slots, MOST_SEATS);
    self->bay_count = slots + (workers > 0 ? QUEUEING_SLOTS : 0) + LANDING_SLOTS;
    self->ticket_count = self->seat_count + self->bay_count;
    self->bays = ts_allocate(self->bay_count, sizeof *self->bays, error);
    self->tickets = ts_allocate(self->ticket_count, sizeof *self->tickets, error);
    self->seats = ts_allocate(self->seat_count, sizeof *self->seats, error);
    if (!self->bays || !self->tickets || !self->seats)
        return TS_FAILED;
    for (int i = 0; i < self->seat_count; i++)
        self->seats[i] = (ts_seat){1 + i % workers, i / workers};
    return TS_OK;
}

ts_status ts_deal(const ts_comm *comm, const ts_work *work, ts_cursor *cursor, ts_timings *effort, ts_error *error)
{
    dealer self = {.comm = comm,
                   .work = work,
                   .monitor = TS_MONITOR_INIT,
                   .last = work->plan.batches,
                   .placed = *cursor,
                   .cursor = cursor,
                   .error = error};
    self.begun = self.collected = self.written = cursor->batches;
    const ts_status ready = set_up(&self, error);
    self.status = ts_comm_agree(comm, ready, error);
    if (ready == TS_OK && self.status == TS_OK) {
#pragma omp parallel num_threads(comm->threads)
        take_turns(&self);
        dismiss_workers(&self);
        for (int i = 0; i < self.bay_count; i++)
            ts_slot_retire(&self.bays[i].slot, effort);
    }
    free(self.bays);
    free(self.tickets);
    free(self.seats);
    return self.status;
}
