/* A rank other than the root, when the root writes: its threads serve the batches that are dealt to its seats. */
#include "partition/mpi/messages.h"

#include <stdlib.h>

typedef enum { RECEIVING, TO_COMPUTE, AWAITING_PLACES, TO_ENCODE, BUSY, SENDING, DISMISSED } stage;

typedef struct {
    stage stage;
    ts_slot slot;
    ts_load load;
    ts_report report;
    MPI_Request reported, placed;
} seat;

typedef struct {
    const ts_comm *comm;
    const ts_work *work;
    ts_monitor monitor;
    seat *seats;
    int count, dismissed;
} worker;

static ts_seat address(const worker *self, const seat *at)
{
    return (ts_seat){0, (int)(at - self->seats)};
}

static void await_batch(worker *self, seat *at)
{
    ts_load_receive(&at->load, self->comm, address(self, at), &at->slot, at->slot.batch.in);
    at->stage = RECEIVING;
}

static void poll_seat(worker *self, seat *at)
{
    if (at->stage == SENDING && ts_load_done(&at->load, self->comm))
        await_batch(self, at);
    if (at->stage == RECEIVING && ts_load_done(&at->load, self->comm)) {
        at->stage = at->slot.batch.index == TS_DISMISSED ? DISMISSED : TO_COMPUTE;
        self->dismissed += at->stage == DISMISSED;
    }
    if (at->stage == AWAITING_PLACES && ts_request_done(&at->placed) && ts_request_done(&at->reported))
        at->stage = TO_ENCODE;
}

static void read_and_compute(ts_slot *slot, const ts_work *work)
{
    if (work->plan.flow == TS_RANKS_READ)
        ts_slot_read(slot, work);
    ts_slot_compute(slot, work);
}

static void compute(worker *self, seat *at)
{
    MPI_Comm all = self->comm->mpi->all;
    const int tag = address(self, at).tag;
    at->stage = BUSY;
    ts_monitor_step(&self->monitor, read_and_compute, &at->slot, self->work);
    at->report.pause = self->work->pause(self->work->sink);
    for (int column = 0; column < TS_MAX_PARTS; column++)
        at->report.tally[column] = at->slot.tally[column];
    MPI_Irecv(at->slot.place, sizeof at->slot.place, MPI_BYTE, 0, tag, all, &at->placed);
    MPI_Isend(&at->report, sizeof at->report, MPI_BYTE, 0, tag, all, &at->reported);
    at->stage = AWAITING_PLACES;
}

static void encode(worker *self, seat *at)
{
    at->stage = BUSY;
    ts_monitor_leave(&self->monitor);
    ts_slot_encode(&at->slot, self->work);
    ts_tray_fill(self->comm, address(self, at).tag, &at->slot);
    pthread_mutex_lock(&self->monitor.lock);
    ts_load_send(&at->load, self->comm, address(self, at), &at->slot, at->slot.batch.out);
    at->stage = SENDING;
}

/* The earliest batch that is ready for a step, since the root waits for batches in order. */
static seat *most_urgent(worker *self)
{
    seat *found = NULL;
    for (seat *at = self->seats; at < self->seats + self->count; at++) {
        poll_seat(self, at);
        if ((at->stage == TO_COMPUTE || at->stage == TO_ENCODE) &&
            (!found || at->slot.batch.index < found->slot.batch.index))
            found = at;
    }
    return found;
}

ts_status ts_serve(const ts_comm *comm, const ts_work *work, ts_timings *effort, ts_error *error)
{
    worker self = {.comm = comm, .work = work, .monitor = TS_MONITOR_INIT, .count = ts_slots_per_rank(comm)};
    self.seats = ts_allocate(self.count, sizeof *self.seats, error);
    if (ts_comm_agree(comm, self.seats ? TS_OK : TS_FAILED, error) || !self.seats) {
        free(self.seats);
        return TS_FAILED;
    }
    for (int i = 0; i < self.count; i++)
        await_batch(&self, self.seats + i);

#pragma omp parallel num_threads(comm->threads)
    {
        pthread_mutex_lock(&self.monitor.lock);
        for (int idle = 0; self.dismissed < self.count;) {
            seat *at = most_urgent(&self);
            idle = at ? 0 : idle + 1;
            if (at)
                (at->stage == TO_COMPUTE ? compute : encode)(&self, at);
            else
                ts_monitor_wait(&self.monitor, comm, idle);
        }
        pthread_mutex_unlock(&self.monitor.lock);
    }
    for (int i = 0; i < self.count; i++)
        ts_slot_retire(&self.seats[i].slot, effort);
    free(self.seats);
    return TS_OK;
}
