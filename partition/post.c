#include "partition/post.h"

#include <sched.h>
#include <string.h>
#include <time.h>

static int lines_in(const ts_buffer *part)
{
    return (int)ts_divide_up(part->size, 64);
}

void ts_load_send(ts_load *load, const ts_team *team, ts_seat seat, ts_slot *slot, ts_buffer *parts)
{
    const struct ts_links *links = team->links;
    *load = (ts_load){.header = {.index = slot->batch.index, .failed = slot->error.status != TS_OK}};
    memcpy(load->header.note, slot->batch.note, sizeof load->header.note);
    for (int part = 0; part < TS_MAX_PARTS && !load->header.failed; part++)
        load->header.size[part] = parts[part].size;

    MPI_Request *request = load->request;
    MPI_Isend(&load->header, sizeof load->header, MPI_BYTE, seat.rank, seat.tag, links->all, request++);
    if (load->header.failed)
        MPI_Isend(&slot->error, sizeof slot->error, MPI_BYTE, seat.rank, seat.tag, links->all, request++);
    for (int part = 0; part < TS_MAX_PARTS; part++)
        if (load->header.size[part] > 0)
            MPI_Isend(parts[part].data, lines_in(parts + part), links->line, seat.rank, seat.tag, links->all,
                      request++);
    load->pending = (int)(request - load->request);
}

void ts_load_receive(ts_load *load, const ts_team *team, ts_seat seat, ts_slot *slot, ts_buffer *parts)
{
    *load = (ts_load){.slot = slot, .parts = parts, .seat = seat, .awaits_header = true, .pending = 1};
    MPI_Irecv(&load->header, sizeof load->header, MPI_BYTE, seat.rank, seat.tag, team->links->all, load->request);
}

static void receive_parts(ts_load *load, const ts_team *team)
{
    const struct ts_links *links = team->links;
    const ts_seat seat = load->seat;
    ts_slot *slot = load->slot;
    ts_slot_begin(slot, load->header.index);
    memcpy(slot->batch.note, load->header.note, sizeof slot->batch.note);

    MPI_Request *request = load->request;
    if (load->header.failed)
        MPI_Irecv(&slot->error, sizeof slot->error, MPI_BYTE, seat.rank, seat.tag, links->all, request++);
    for (int part = 0; part < TS_MAX_PARTS; part++) {
        ts_buffer *buffer = load->parts + part;
        if (load->header.size[part] == 0)
            continue;
        if (ts_buffer_resize(buffer, load->header.size[part], 1, &slot->error))
            ts_team_abort(team, &slot->error);
        MPI_Irecv(buffer->data, lines_in(buffer), links->line, seat.rank, seat.tag, links->all, request++);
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

bool ts_load_done(ts_load *load, const ts_team *team)
{
    if (load->awaits_header && all_done(1, load->request))
        receive_parts(load, team);
    return !load->awaits_header && all_done(load->pending, load->request);
}

bool ts_request_done(MPI_Request *request)
{
    return all_done(1, request);
}

void ts_monitor_step(ts_monitor *monitor, void (*step)(ts_slot *, const ts_work *), ts_slot *slot, const ts_work *work)
{
    pthread_cond_broadcast(&monitor->changed);
    pthread_mutex_unlock(&monitor->lock);
    step(slot, work);
    pthread_mutex_lock(&monitor->lock);
}

void ts_monitor_wait(ts_monitor *monitor, const ts_team *team, int idle)
{
    enum { SPINS = 200, SHORTEST_NAP = 20000, LONGEST_NAP = 1000000, SECOND = 1000000000 };
    if (team->ranks == 1) {
        pthread_cond_wait(&monitor->changed, &monitor->lock);
    } else if (idle < SPINS) {
        pthread_mutex_unlock(&monitor->lock);
        sched_yield();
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
