/* The ranks of a run. Without a launcher the team is one rank, and MPI is never started.
 * A function marked "collective" is called by every rank, from its main thread. None of them spins while it waits. */
#pragma once

#include "core/base/memory.h"

typedef struct {
    int rank, ranks;
    int threads;                /* this rank's */
    int most_threads;           /* any rank's */
    struct ts_mpi_handles *mpi; /* NULL without a launcher */
} ts_comm;

ts_status ts_comm_start(ts_comm *comm, ts_error *error);

/* Collective. */
void ts_comm_stop(ts_comm *comm);

/* Gives each rank `requested` threads or, if that is 0, its share of the cores that it may use. Returns how many cores
 * of this node the launcher's binding leaves idle. Collective. */
int ts_comm_choose_threads(ts_comm *comm, int requested);

/* Returns on every rank the status, and the error, of the lowest rank that failed. Collective. */
ts_status ts_comm_agree(const ts_comm *comm, ts_status status, ts_error *error);

/* Whether any rank says so. Collective. */
bool ts_comm_any(const ts_comm *comm, bool says);

/* Copies the root's bytes to every rank. Collective. */
void ts_comm_broadcast(const ts_comm *comm, void *bytes, int64_t size);

/* Gives every rank the root's block, if it has one, kept once on each node. A node without room in shared memory keeps
 * a copy for each rank, and `copied` is set. Collective. */
ts_status ts_comm_share(ts_comm *comm, ts_buffer *block, bool *copied, ts_error *error);

/* Frees a block, shared or not. Collective. */
void ts_comm_release(ts_comm *comm, ts_buffer *block);

/* Points to an MPI_Comm of every rank, for parallel HDF5. */
const void *ts_comm_handle(const ts_comm *comm);

/* A monotonic clock. */
double ts_seconds(void);
