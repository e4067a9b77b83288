/* What a rank's threads share. They make MPI calls, and choose their next step, only while they hold the lock. */
#pragma once

#include "partition/mpi/slot.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
} ts_monitor;

#define TS_MONITOR_INIT ((ts_monitor){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER})

void ts_monitor_enter(ts_monitor *monitor);

/* Releases the lock, and wakes the threads that may have work because of what its holder did. */
void ts_monitor_leave(ts_monitor *monitor);

/* Runs a step without the lock. */
void ts_monitor_step(ts_monitor *monitor, ts_slot_step *step, ts_slot *slot, const ts_work *work);

/* Waits for another thread's step to end or, if messages may arrive, for a moment that grows with `idle`, the times
 * in a row that this thread has found nothing to do. */
void ts_monitor_wait(ts_monitor *monitor, const ts_comm *comm, int idle);
