/* Messages between the root and a seat, which is one slot of one worker. Private to partition.
 *
 *     root                        worker
 *     load: the batch's input  ->
 *                              <- report: its tallies
 *     places                   ->
 *                              <- load: its encoded output, or its error
 *
 * The seat's number is the tag of all four, and MPI keeps them in order. Nothing here blocks.
 *
 * The receiver of a large message is the one that copies it, and the root has the least time. So a seat on the root's
 * node has a tray in shared memory: the worker copies its output there, and the root writes straight from it. */
#pragma once

#include "partition/mpi/handles.h"
#include "partition/mpi/slot.h"

#include <pthread.h>

typedef struct {
    int rank, tag;
} ts_seat;

typedef struct {
    bool pause; /* the worker was asked to */
    ts_tally tally[TS_MAX_PARTS];
} ts_report;

/* The index of a load that tells a seat that no more will come. */
enum { TS_DISMISSED = -1 };

/* A load on its way: a header, then a message for each part that is not empty. */
typedef struct {
    struct {
        int64_t index, note[TS_NOTES], size[TS_MAX_PARTS];
        int64_t failed; /* an error follows instead of the parts */
        int64_t tray;   /* the one that holds the parts, counted from 1; 0 if they follow */
    } header;
    ts_slot *slot;
    ts_buffer *parts; /* once a load has arrived, where its parts are */
    ts_buffer on_tray[TS_MAX_PARTS];
    ts_seat seat;
    bool awaits_header;
    int pending;
    MPI_Request request[1 + TS_MAX_PARTS];
} ts_load;

/* Collective. */
void ts_trays_open(const ts_comm *comm, int64_t batch_bytes);
void ts_trays_close(const ts_comm *comm);

/* Copies an encoded slot's output to the seat's tray, if it has one and that is large enough. Any thread. */
void ts_tray_fill(const ts_comm *comm, int tag, ts_slot *slot);

/* `parts` is the slot's `in` or `out`. Receiving begins the slot anew. */
void ts_load_send(ts_load *load, const ts_comm *comm, ts_seat seat, ts_slot *slot, ts_buffer *parts);
void ts_load_receive(ts_load *load, const ts_comm *comm, ts_seat seat, ts_slot *slot, ts_buffer *parts);

/* Moves a load along, and says whether it has wholly left or arrived. */
bool ts_load_done(ts_load *load, const ts_comm *comm);

bool ts_request_done(MPI_Request *request);

/* What a rank's threads share. They make MPI calls, and choose their next step, only while they hold the lock. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
} ts_monitor;

#define TS_MONITOR_INIT                                                                                                \
    {                                                                                                                  \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER                                                            \
    }

/* Releases the lock, and wakes the threads that may have work because of what its holder did. */
void ts_monitor_leave(ts_monitor *monitor);

/* Runs a step without the lock. */
void ts_monitor_step(ts_monitor *monitor, void (*step)(ts_slot *, const ts_work *), ts_slot *slot, const ts_work *work);

/* Waits for another thread's step to end or, if messages may arrive, for a moment that grows with `idle`, the times
 * in a row that this thread has found nothing to do. */
void ts_monitor_wait(ts_monitor *monitor, const ts_comm *comm, int idle);
