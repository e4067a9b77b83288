#include "partition/mpi/worker.h"

#include "partition/mpi/monitor.h"

#include <stdlib.h>

enum { PLACING_MESSAGES = 2 };

typedef enum { RECEIVING, TO_COMPUTE, AWAITING_PLACE, TO_ENCODE, BUSY, SENDING, CLOSED } stage;

typedef struct {
    stage stage;
    ts_channel root;
    ts_slot slot;
    ts_transfer transfer;
    MPI_Request placing[PLACING_MESSAGES];
} worker_slot;

typedef struct ts_worker {
    const ts_comm *comm;
    const ts_work *work;
    const ts_mailboxes *mailboxes;
    ts_monitor monitor;
    worker_slot *slots;
    int count, closed;
} worker;

static void await_batch(worker_slot *at)
{
    ts_transfer_receive(&at->transfer, at->root, TS_INPUTS);
    at->stage = RECEIVING;
}

static void poll_slot(worker *self, worker_slot *at)
{
    if (at->stage == SENDING && ts_transfer_done(&at->transfer))
        await_batch(at);
    if (at->stage == RECEIVING && ts_transfer_done(&at->transfer)) {
        at->stage = at->slot.batch.index == TS_NO_MORE_BATCHES ? CLOSED : TO_COMPUTE;
        self->closed += at->stage == CLOSED;
    }
    if (at->stage == AWAITING_PLACE && ts_mpi_test(PLACING_MESSAGES, at->placing))
        at->stage = TO_ENCODE;
}

static void compute(worker *self, worker_slot *at)
{
    at->stage = BUSY;
    ts_monitor_leave(&self->monitor);
    if (self->work->plan.flow != TS_ROOT_READS_AND_WRITES)
        ts_slot_read(&at->slot, self->work);
    ts_slot_compute(&at->slot, self->work);
    ts_monitor_enter(&self->monitor);
    ts_summary_receive(self->comm, at->root, at->slot.before, &at->placing[0]);
    ts_summary_send(self->comm, at->root, at->slot.summary, &at->placing[1]);
    at->stage = AWAITING_PLACE;
}

static void encode(worker *self, worker_slot *at)
{
    at->stage = BUSY;
    ts_monitor_leave(&self->monitor);
    ts_slot_encode(&at->slot, self->work);
    const int64_t mailbox =
        ts_mailbox_put(self->mailboxes, self->comm, at->root.tag, at->slot.batch.out, self->work->plan.layout.columns);
    ts_monitor_enter(&self->monitor);
    ts_transfer_send(&at->transfer, at->root, TS_OUTPUTS, mailbox);
    at->stage = SENDING;
}

/* The earliest batch that is ready for a step, since the root waits for batches in order. */
static worker_slot *most_urgent(worker *self)
{
    worker_slot *found = NULL;
    for (worker_slot *at = self->slots; at < self->slots + self->count; at++) {
        poll_slot(self, at);
        if ((at->stage == TO_COMPUTE || at->stage == TO_ENCODE) &&
            (!found || at->slot.batch.index < found->slot.batch.index))
            found = at;
    }
    return found;
}

static void run_thread(worker *self)
{
    ts_monitor_enter(&self->monitor);
    for (int idle = 0; self->closed < self->count;) {
        worker_slot *at = most_urgent(self);
        idle = at ? 0 : idle + 1;
        if (at)
            (at->stage == TO_COMPUTE ? compute : encode)(self, at);
        else
            ts_monitor_wait(&self->monitor, self->comm, idle);
    }
    ts_monitor_leave(&self->monitor);
}

static ts_status set_up(worker *self, ts_error *error)
{
    self->slots = ts_allocate(self->count, sizeof *self->slots, error);
    for (int i = 0; self->slots && i < self->count; i++) {
        worker_slot *at = self->slots + i;
        at->root = (ts_channel){0, i};
        at->transfer = (ts_transfer){self->comm, self->work, self->mailboxes, &at->slot};
        if (ts_slot_init(&at->slot, self->work, error) || ts_transfer_init(&at->transfer, error))
            return TS_FAILED;
    }
    return self->slots ? TS_OK : TS_FAILED;
}

ts_status ts_worker_open(worker **opened, const ts_comm *comm, const ts_work *work, const ts_mailboxes *mailboxes,
                         ts_error *error)
{
    *opened = ts_allocate(1, sizeof **opened, error);
    if (!*opened)
        return TS_FAILED;
    **opened = (worker){comm, work, mailboxes, TS_MONITOR_INIT, .count = ts_slots_per_rank(comm)};
    return set_up(*opened, error);
}

void ts_worker_run(worker *self)
{
    self->closed = 0;
    for (int i = 0; i < self->count; i++)
        await_batch(self->slots + i);
#pragma omp parallel num_threads(self->comm->threads)
    run_thread(self);
}

void ts_worker_close(worker *self, ts_timings *timings)
{
    if (!self)
        return;
    for (int i = 0; self->slots && i < self->count; i++) {
        ts_transfer_free(&self->slots[i].transfer);
        ts_slot_free(&self->slots[i].slot, self->work, timings);
    }
    free(self->slots);
    free(self);
}
