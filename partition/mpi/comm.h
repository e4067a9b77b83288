/* The ranks of a run. Without a launcher there is one, and MPI is never started.
 * A function marked "collective" is called by every rank, from its main thread. None of them spins while it waits. */
#pragma once

#include "core/base/memory.h"

typedef struct {
    int rank, ranks;
    int threads;        /* this rank's */
    int most_threads;   /* any rank's */
    struct ts_mpi *mpi; /* NULL without a launcher */
} ts_comm;

ts_status ts_comm_start(ts_comm *comm, ts_error *error);

/* Collective. */
void ts_comm_stop(ts_comm *comm);

/* Returns on every rank the status, and the error, of the lowest rank that failed. Collective. */
ts_status ts_comm_agree(const ts_comm *comm, ts_status status, ts_error *error);

/* Whether any rank says so. Collective. */
bool ts_comm_any(const ts_comm *comm, bool says);

/* Copies the root's bytes to every rank. Collective. */
void ts_comm_broadcast(const ts_comm *comm, void *bytes, int64_t size);

/* The same for a buffer, whose size only the root knows. Collective. */
ts_status ts_comm_broadcast_buffer(const ts_comm *comm, ts_buffer *buffer, ts_error *error);

/* Points to an MPI_Comm of every rank, for parallel HDF5. */
const void *ts_comm_handle(const ts_comm *comm);

/* Ends every rank, for the one failure that cannot be agreed on: no memory for a message that is on its way. */
_Noreturn void ts_comm_abort(const ts_comm *comm, const ts_error *error);
