#include "partition/mpi/messages.h"

#include <stdatomic.h>
#include <string.h>
#include <time.h>

#define ALL_TRAYS (48 * TS_MIB)

static int lines_in(const ts_buffer *part)
{
    return (int)ts_divide_up(part->size, 64);
}

void ts_trays_open(const ts_comm *comm, int64_t batch_bytes)
{
    struct ts_mpi_handles *mpi = comm->mpi;
    int has_root = comm->rank == 0;
    ts_reduce(mpi->node, &has_root, 1, MPI_MAX);
    const int64_t seats = (int64_t)(mpi->node_ranks - 1) * ts_slots_per_rank(comm);
    mpi->trays.bytes = (batch_bytes + batch_bytes / 4 + 64 * TS_KIB) / 64 * 64;
    mpi->trays.count = has_root ? ts_min(seats, ALL_TRAYS / mpi->trays.bytes) : 0;
    mpi->trays.data = mpi->trays.count ? ts_window_open(mpi, mpi->trays.count * mpi->trays.bytes) : NULL;
}

void ts_trays_close(const ts_comm *comm)
{
    ts_window_close(comm->mpi, comm->mpi->trays.data);
}

static char *tray_at(const struct ts_mpi_handles *mpi, int64_t tray)
{
    return mpi->trays.data + (tray - 1) * mpi->trays.bytes;
}

void ts_tray_fill(const ts_comm *comm, int tag, ts_slot *slot)
{
    const struct ts_mpi_handles *mpi = comm->mpi;
    const ts_buffer *parts = slot->batch.out;
    const int64_t tray = (int64_t)tag * (mpi->node_ranks - 1) + mpi->node_rank;
    int64_t lines = 0;
    for (int part = 0; part < TS_MAX_PARTS; part++)
        lines += lines_in(parts + part);
    if (!mpi->trays.data || tray > mpi->trays.count || 64 * lines > mpi->trays.bytes)
        return;
    char *to = tray_at(mpi, tray);
    for (int part = 0; part < TS_MAX_PARTS; to += (int64_t)64 * lines_in(parts + part++))
        if (parts[part].size > 0)
            memcpy(to, parts[part].data, (size_t)parts[part].size);
    atomic_thread_fence(memory_order_release);
    slot->tray = tray;
}

static void view_tray(ts_load *load, const struct ts_mpi_handles *mpi)
{
    atomic_thread_fence(memory_order_acquire);
    char *from = tray_at(mpi, load->header.tray);
    for (int part = 0; part < TS_MAX_PARTS; from += (int64_t)64 * lines_in(load->on_tray + part++))
        load->on_tray[part] = (ts_buffer){from, load->header.size[part]};
    load->parts = load->on_tray;
}

void ts_load_send(ts_load *load, const ts_comm *comm, ts_seat seat, ts_slot *slot, ts_buffer *parts)
{
    const struct ts_mpi_handles *mpi = comm->mpi;
    *load =
        (ts_load){.header = {.index = slot->batch.index, .failed = slot->error.status != TS_OK, .tray = slot->tray}};
    memcpy(load->header.note, slot->batch.note, sizeof load->header.note);
    for (int part = 0; part < TS_MAX_PARTS && !load->header.failed; part++)
        load->header.size[part] = parts[part].size;

    MPI_Request *request = load->request;
    MPI_Isend(&load->header, sizeof load->header, MPI_BYTE, seat.rank, seat.tag, mpi->all, request++);
    if (load->header.failed)
        MPI_Isend(&slot->error, sizeof slot->error, MPI_BYTE, seat.rank, seat.tag, mpi->all, request++);
    for (int part = 0; part < TS_MAX_PARTS && !slot->tray; part++)
        if (load->header.size[part] > 0)
            MPI_Isend(parts[part].data, lines_in(parts + part), mpi->line, seat.rank, seat.tag, mpi->all, request++);
    load->pending = (int)(request - load->request);
}

void ts_load_receive(ts_load *load, const ts_comm *comm, ts_seat seat, ts_slot *slot, ts_buffer *parts)
{
    *load = (ts_load){.slot = slot, .parts = parts, .seat = seat, .awaits_header = true, .pending = 1};
    MPI_Irecv(&load->header, sizeof load->header, MPI_BYTE, seat.rank, seat.tag, comm->mpi->all, load->request);
}

static void receive_parts(ts_load *load, const ts_comm *comm)
{
    const struct ts_mpi_handles *mpi = comm->mpi;
    const ts_seat seat = load->seat;
    ts_slot *slot = load->slot;
    ts_slot_begin(slot, load->header.index);
    memcpy(slot->batch.note, load->header.note, sizeof slot->batch.note);

    MPI_Request *request = load->request;
    if (load->header.failed)
        MPI_Irecv(&slot->error, sizeof slot->error, MPI_BYTE, seat.rank, seat.tag, mpi->all, request++);
    if (load->header.tray)
        view_tray(load, mpi);
    for (int part = 0; part < TS_MAX_PARTS && !load->header.tray; part++) {
        ts_buffer *buffer = load->parts + part;
        if (load->header.size[part] == 0)
            continue;
        if (ts_buffer_resize(buffer, load->header.size[part], 1, &slot->error))
            ts_comm_abort(comm, &slot->error);
        MPI_Irecv(buffer->data, lines_in(buffer), mpi->line, seat.rank, seat.tag, mpi->all, request++);
    }
    load->pending = (int)(request - load->request);
    load->awaits_header = false;
}

/* Open MPI looks at requests before it makes progress on them, so a second look sees what the first one brought. */
static bool all_done(int count, MPI_Request *requests)
{
    int done = 0;
    for (int look = 0; look < 2 && !done; look++)
        MPI_Testall(count, requests, &done, MPI_STATUSES_IGNORE);
    return done;
}

bool ts_load_done(ts_load *load, const ts_comm *comm)
{
    if (load->awaits_header && all_done(1, load->request))
        receive_parts(load, comm);
    return !load->awaits_header && all_done(load->pending, load->request);
}

bool ts_request_done(MPI_Request *request)
{
    return all_done(1, request);
}

void ts_monitor_leave(ts_monitor *monitor)
{
    pthread_cond_broadcast(&monitor->changed);
    pthread_mutex_unlock(&monitor->lock);
}

void ts_monitor_step(ts_monitor *monitor, void (*step)(ts_slot *, const ts_work *), ts_slot *slot, const ts_work *work)
{
    ts_monitor_leave(monitor);
    step(slot, work);
    pthread_mutex_lock(&monitor->lock);
}

void ts_monitor_wait(ts_monitor *monitor, const ts_comm *comm, int idle)
{
    enum { SPINS = 200, SHORTEST_NAP = 20000, LONGEST_NAP = 1000000, SECOND = 1000000000 };
    if (comm->ranks == 1) {
        pthread_cond_wait(&monitor->changed, &monitor->lock);
    } else if (idle < SPINS) { /* without sched_yield, which on a busy core gives away a whole time slice */
        pthread_mutex_unlock(&monitor->lock);
        pthread_mutex_lock(&monitor->lock);
    } else {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += ts_min(SHORTEST_NAP + (int64_t)(idle - SPINS) * 2000, LONGEST_NAP);
        until.tv_sec += until.tv_nsec / SECOND;
        until.tv_nsec %= SECOND;
        pthread_cond_timedwait(&monitor->changed, &monitor->lock, &until);
    }
}
