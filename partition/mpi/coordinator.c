/* Four counters pass over the batches, each behind the one before: begun, placed, collected, written. A result stays
 * with its worker until it is collected, so the root's memory does not grow with the number of ranks. */
#include "partition/mpi/coordinator.h"

#include "partition/mpi/monitor.h"

#include <stdlib.h>

enum {
    RECEIVING_SLOTS = 2,  /* take only workers' results, so that the oldest can always be collected */
    QUEUEING_SLOTS = 4,   /* the root's own results wait behind all that it has sent out, and sending takes a slot */
    MOST_CHANNELS = 2048, /* far more than it takes to keep the root busy */
};

typedef enum { FREE, BUSY, SENDING, COMPUTED, TO_ENCODE, RECEIVING, TO_WRITE } stage;

typedef struct {
    stage stage;
    ts_slot slot;
    ts_transfer transfer;
} root_slot;

/* A batch between its beginning and its writing. */
typedef struct {
    root_slot *local;             /* NULL while it is with a worker */
    ts_channel worker;            /* rank 0 if the root computes it */
    ts_summary *summary, *before; /* as in the worker's slot */
    MPI_Request summary_received, before_sent;
} in_flight;

typedef struct ts_coordinator {
    const ts_comm *comm;
    const ts_work *work;
    ts_monitor monitor;

    root_slot *slots; /* the RECEIVING_SLOTS come last */
    int slot_count;
    in_flight *ring; /* by batch index */
    int ring_size;
    ts_channel *idle; /* a ring of the workers' free slots, in which they take turns, as an exchange expects */
    int channels;
    int64_t channels_taken, channels_freed;

    int64_t first, last; /* batches before the last will be begun */
    int64_t begun, collected, written;
    ts_summary *placed; /* and after it, those that the ring points to */
    ts_summary *cursor;
    bool writing;
    ts_error *error;
    ts_status status;
} coordinator;

static in_flight *batch_at(const coordinator *self, int64_t index)
{
    return self->ring + index % self->ring_size;
}

/* The first free one, whose buffers are the likeliest to be in the cache. */
static root_slot *free_slot(root_slot *slots, int count)
{
    for (root_slot *at = slots; at < slots + count; at++)
        if (at->stage == FREE)
            return at;
    return NULL;
}

static void poll_transfers(coordinator *self)
{
    for (root_slot *at = self->slots; at < self->slots + self->slot_count; at++)
        if ((at->stage == SENDING || at->stage == RECEIVING) && ts_transfer_done(&at->transfer))
            at->stage = at->stage == SENDING ? FREE : TO_WRITE;
}

static void place_batches(coordinator *self)
{
    while (self->placed->batches < self->begun) {
        in_flight *next = batch_at(self, self->placed->batches);
        root_slot *local = next->local;
        if (local ? local->stage != COMPUTED : !ts_mpi_test(1, &next->summary_received))
            return;
        ts_summary_copy(local ? local->slot.before : next->before, self->placed);
        ts_summary_append(self->placed, local ? local->slot.summary : next->summary);
        if (local)
            local->stage = TO_ENCODE;
        else
            ts_summary_send(self->comm, next->worker, next->before, &next->before_sent);
        if (self->placed->stop)
            self->last = self->begun;
    }
}

static void collect_results(coordinator *self)
{
    for (; self->collected < self->placed->batches; self->collected++) {
        in_flight *next = batch_at(self, self->collected);
        if (next->worker.rank == 0)
            continue;
        next->local = free_slot(self->slots + self->slot_count - RECEIVING_SLOTS, RECEIVING_SLOTS);
        if (!next->local)
            return;
        next->local->stage = RECEIVING;
        ts_summary_copy(next->local->slot.summary, next->summary);
        ts_transfer_receive(&next->local->transfer, next->worker, TS_OUTPUTS);
    }
}

static ts_status write_batch(const ts_work *work, const in_flight *next, ts_summary *cursor)
{
    ts_slot *slot = &next->local->slot;
    if (slot->error.status != TS_OK)
        return slot->error.status;
    ts_summary_copy(slot->before, cursor);
    slot->error.status = ts_writer_extend(work->writer, cursor, slot->summary, &slot->error);
    ts_slot_write(slot, work, next->worker.rank == 0 ? slot->batch.out : next->local->transfer.buffers);
    ts_summary_append(cursor, slot->summary);
    if (work->progress)
        work->progress(work->observer, cursor);
    return slot->error.status;
}

/* After a failure the batches under way still come through here, unwritten, so that no message is left behind. */
static bool write_next(coordinator *self)
{
    in_flight *next = batch_at(self, self->written);
    if (self->writing || self->written == self->collected || next->local->stage != TO_WRITE)
        return false;
    if (self->status == TS_OK) {
        self->writing = true;
        ts_monitor_leave(&self->monitor);
        const ts_status status = write_batch(self->work, next, self->cursor);
        ts_monitor_enter(&self->monitor);
        self->writing = false;
        if (status != TS_OK) {
            self->status = status;
            *self->error = next->local->slot.error;
            self->last = self->begun;
        }
    }
    if (next->worker.rank != 0) {
        MPI_Wait(&next->before_sent, MPI_STATUS_IGNORE); /* at once, since the result has answered it */
        self->idle[self->channels_freed++ % self->channels] = next->worker;
    }
    next->local->stage = FREE;
    self->written++;
    ts_monitor_leave(&self->monitor);
    ts_writer_start_writeback(self->work->writer);
    ts_monitor_enter(&self->monitor);
    return true;
}

static bool encode_next(coordinator *self)
{
    root_slot *oldest = NULL;
    for (root_slot *at = self->slots; at < self->slots + self->slot_count; at++)
        if (at->stage == TO_ENCODE && (!oldest || at->slot.batch.index < oldest->slot.batch.index))
            oldest = at;
    if (!oldest)
        return false;
    oldest->stage = BUSY;
    ts_monitor_step(&self->monitor, ts_slot_encode, &oldest->slot, self->work);
    oldest->stage = TO_WRITE;
    return true;
}

static bool a_worker_is_free(const coordinator *self)
{
    return self->channels_taken < self->channels_freed;
}

static void send_to_worker(coordinator *self, in_flight *next)
{
    root_slot *from = next->local;
    next->local = NULL;
    next->worker = self->idle[self->channels_taken++ % self->channels];
    from->stage = SENDING;
    ts_transfer_send(&from->transfer, next->worker, TS_INPUTS, TS_NO_MAILBOX);
    ts_summary_receive(self->comm, next->worker, next->summary, &next->summary_received);
}

/* After an exchange each batch is with its owner. Otherwise the root keeps those that find no worker free. */
static bool stays_on_root(const coordinator *self, int64_t index)
{
    return self->work->plan.flow == TS_RANKS_EXCHANGE ? (index - self->first) % self->comm->ranks == 0
                                                      : !a_worker_is_free(self);
}

static bool begin_next(coordinator *self)
{
    const ts_work *work = self->work;
    root_slot *at = free_slot(self->slots, self->slot_count - RECEIVING_SLOTS);
    if (!at || self->begun == self->last || self->begun - self->written == self->ring_size ||
        !(stays_on_root(self, self->begun) || a_worker_is_free(self)))
        return false;
    in_flight *next = batch_at(self, self->begun);
    next->local = at;
    next->worker = (ts_channel){0};
    at->stage = BUSY;
    ts_slot_begin(&at->slot, work, self->begun++);
    if (ts_work_should_stop(work))
        self->last = self->begun;

    const bool root_reads = work->plan.flow == TS_ROOT_READS_AND_WRITES;
    if (root_reads && work->read)
        ts_monitor_step(&self->monitor, ts_slot_read, &at->slot, work);
    if (!stays_on_root(self, at->slot.batch.index)) {
        send_to_worker(self, next);
        return true;
    }
    if (!root_reads)
        ts_monitor_step(&self->monitor, ts_slot_read, &at->slot, work);
    ts_monitor_step(&self->monitor, ts_slot_compute, &at->slot, work);
    at->stage = COMPUTED;
    return true;
}

/* Steps nearer to the output come first: they free slots, and writing is the one step that threads cannot share.
 * But a root of one thread first feeds any free worker, which would otherwise stand idle while it writes. */
static void run_thread(coordinator *self)
{
    ts_monitor_enter(&self->monitor);
    for (int idle = 0; self->written < self->last;) {
        place_batches(self);
        collect_results(self);
        poll_transfers(self);
        const bool feeds_first = self->comm->threads == 1 && a_worker_is_free(self);
        if ((feeds_first && begin_next(self)) || write_next(self) || encode_next(self) || begin_next(self))
            idle = 0;
        else if (self->written < self->last)
            ts_monitor_wait(&self->monitor, self->comm, ++idle);
    }
    ts_monitor_leave(&self->monitor);
}

static void stop_workers(coordinator *self)
{
    for (root_slot *at = self->slots; at < self->slots + self->slot_count; at++)
        if (at->stage == SENDING) {
            ts_transfer_wait(&at->transfer);
            at->stage = FREE;
        }
    ts_slot_begin(&self->slots->slot, self->work, TS_NO_MORE_BATCHES);
    for (int rank = 1; rank < self->comm->ranks; rank++)
        for (int tag = 0; tag < ts_slots_per_rank(self->comm); tag++) {
            ts_transfer_send(&self->slots->transfer, (ts_channel){rank, tag}, TS_INPUTS, TS_NO_MAILBOX);
            ts_transfer_wait(&self->slots->transfer);
        }
}

static ts_status set_up(coordinator *self, const ts_mailboxes *mailboxes, ts_error *error)
{
    const int workers = self->comm->ranks - 1;
    const int slots = ts_slots_per_rank(self->comm);
    self->channels = workers * (int)ts_clamp(MOST_CHANNELS / self->comm->ranks, 1, slots);
    self->slot_count = slots + (workers > 0 ? QUEUEING_SLOTS : 0) + RECEIVING_SLOTS;
    self->ring_size = self->channels + self->slot_count;
    self->slots = ts_allocate(self->slot_count, sizeof *self->slots, error);
    self->ring = ts_allocate(self->ring_size, sizeof *self->ring, error);
    self->idle = ts_allocate(self->channels, sizeof *self->idle, error);
    self->placed = ts_summaries_new(1 + 2 * self->ring_size, self->work->plan.layout.columns, error);
    if (!self->slots || !self->ring || !self->idle || !self->placed)
        return TS_FAILED;
    for (int i = 0; i < self->ring_size; i++)
        self->ring[i] = (in_flight){.summary = ts_summary_at(self->placed, 1 + 2 * i),
                                    .before = ts_summary_at(self->placed, 2 + 2 * i)};
    for (root_slot *at = self->slots; at < self->slots + self->slot_count; at++) {
        at->transfer = (ts_transfer){self->comm, self->work, mailboxes, &at->slot};
        if (ts_slot_init(&at->slot, self->work, error) || ts_transfer_init(&at->transfer, error))
            return TS_FAILED;
    }
    return TS_OK;
}

ts_status ts_coordinator_open(coordinator **opened, const ts_comm *comm, const ts_work *work,
                              const ts_mailboxes *mailboxes, ts_error *error)
{
    *opened = ts_allocate(1, sizeof **opened, error);
    if (!*opened)
        return TS_FAILED;
    **opened = (coordinator){comm, work, TS_MONITOR_INIT};
    return set_up(*opened, mailboxes, error);
}

ts_status ts_coordinator_run(coordinator *self, ts_summary *cursor, ts_error *error)
{
    const int workers = self->comm->ranks - 1;
    for (int i = 0; workers > 0 && i < self->channels; i++)
        self->idle[i] = (ts_channel){1 + i % workers, i / workers};
    self->channels_taken = 0;
    self->channels_freed = self->channels;
    self->first = self->begun = self->collected = self->written = cursor->batches;
    self->last = self->work->plan.batches;
    self->cursor = cursor;
    self->error = error;
    ts_summary_copy(self->placed, cursor);
#pragma omp parallel num_threads(self->comm->threads)
    run_thread(self);
    stop_workers(self);
    return self->status;
}

void ts_coordinator_close(coordinator *self, ts_timings *timings)
{
    if (!self)
        return;
    for (int i = 0; self->slots && i < self->slot_count; i++) {
        ts_transfer_free(&self->slots[i].transfer);
        ts_slot_free(&self->slots[i].slot, self->work, timings);
    }
    free(self->slots);
    free(self->ring);
    free(self->idle);
    free(self->placed);
    free(self);
}
