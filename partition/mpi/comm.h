/* The ranks of a run. Without a launcher there is one, and MPI is never started.
 * A function marked "collective" is called by every rank, from its main thread. None of them spins while it waits. */
#pragma once

#include "core/base/memory.h"
#include "core/base/reduce.h"
#include "partition/mpi/launcher.h"

typedef struct {
    int rank, ranks;
    int threads;        /* this rank's */
    int most_threads;   /* any rank's */
    struct ts_mpi *mpi; /* NULL without a launcher */
} ts_comm;

#define TS_LONE_RANK ((ts_comm){.ranks = 1, .threads = 1, .most_threads = 1})

/* Joins those of the launcher's tasks that give the same `job`, a hash of what they are to make. So a task farm, whose
 * tasks each have an output of their own, is so many lone ranks. */
ts_status ts_comm_start(ts_comm *comm, const ts_launcher *launcher, uint32_t job, ts_error *error);

/* Collective. */
void ts_comm_stop(ts_comm *comm);

/* Returns on every rank the status, and the error, of the lowest rank that failed. Collective. */
ts_status ts_comm_agree(const ts_comm *comm, ts_status status, ts_error *error);

/* Whether any rank says so. Collective. */
bool ts_comm_any(const ts_comm *comm, bool says);

/* Combines numbers over the ranks of `comm`, which must outlive it. */
ts_reducer ts_comm_reducer(const ts_comm *comm);

/* Copies the root's bytes to every rank. Collective. */
void ts_comm_broadcast(const ts_comm *comm, void *bytes, int64_t size);

/* The same for a buffer, whose size only the root knows. Collective. */
ts_status ts_comm_broadcast_buffer(const ts_comm *comm, ts_buffer *buffer, ts_error *error);

/* Calls `take` on the root with each other rank's buffer, in rank order. Collective. */
typedef ts_status ts_buffer_taker(void *context, const ts_buffer *bytes, ts_error *error);
ts_status ts_comm_gather(const ts_comm *comm, const ts_buffer *own, ts_buffer_taker *take, void *context,
                         ts_error *error);

/* Points to an MPI_Comm of every rank, for parallel HDF5. */
const void *ts_comm_handle(const ts_comm *comm);

/* Ends every rank, for the one failure that cannot be agreed on: no memory for a message that is on its way. */
_Noreturn void ts_comm_abort(const ts_comm *comm, const ts_error *error);
