#include "partition/mpi/monitor.h"

void ts_monitor_enter(ts_monitor *monitor)
{
    pthread_mutex_lock(&monitor->lock);
}

void ts_monitor_leave(ts_monitor *monitor)
{
    pthread_cond_broadcast(&monitor->changed);
    pthread_mutex_unlock(&monitor->lock);
}

void ts_monitor_step(ts_monitor *monitor, ts_slot_step *step, ts_slot *slot, const ts_work *work)
{
    ts_monitor_leave(monitor);
    step(slot, work);
    ts_monitor_enter(monitor);
}

void ts_monitor_wait(ts_monitor *monitor, const ts_comm *comm, int idle)
{
    enum { SPINS = 200, SHORTEST_SLEEP = 20000, LONGEST_SLEEP = 1000000, SECOND = 1000000000 };
    if (comm->ranks == 1) {
        pthread_cond_wait(&monitor->changed, &monitor->lock);
    } else if (idle < SPINS) { /* without sched_yield, which on a busy core gives away a whole time slice */
        pthread_mutex_unlock(&monitor->lock);
        pthread_mutex_lock(&monitor->lock);
    } else {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += ts_min(SHORTEST_SLEEP + (int64_t)(idle - SPINS) * 2000, LONGEST_SLEEP);
        until.tv_sec += until.tv_nsec / SECOND;
        until.tv_nsec %= SECOND;
        pthread_cond_timedwait(&monitor->changed, &monitor->lock, &until);
    }
}
