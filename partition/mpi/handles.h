/* A team's MPI objects. Private to partition. */
#pragma once

#include "partition/mpi/comm.h"

#include <mpi.h>

enum { TS_MAX_WINDOWS = 8 };

struct ts_mpi_handles {
    MPI_Comm all, node;
    int node_rank, node_ranks;
    MPI_Datatype line; /* 64 bytes. Counting in these lets a message pass 2 GiB, and a buffer's slack fills the last. */
    struct {
        MPI_Win window;
        void *data;
    } shared[TS_MAX_WINDOWS];
    struct {
        char *data; /* NULL if this node has none */
        int64_t count, bytes;
    } trays;
};

/* Memory that a node's ranks share, or NULL if there is no room for it. Collective over the node. */
void *ts_window_open(struct ts_mpi_handles *mpi, int64_t size);

/* Says whether `data` was a window's. Collective over the node. */
bool ts_window_close(struct ts_mpi_handles *mpi, const void *data);

/* Waits as MPI_Wait does, but leaves the core to others once the wait is no longer short. */
void ts_wait(MPI_Request *request);

/* Reduces ints in place over a communicator. Collective. */
void ts_reduce(MPI_Comm among, int *values, int count, MPI_Op operation);

/* Ends every rank, for the one failure that cannot be agreed on: no memory for a message that is on its way. */
_Noreturn void ts_comm_abort(const ts_comm *comm, const ts_error *error);
