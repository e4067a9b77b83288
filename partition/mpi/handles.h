/* The MPI objects behind a ts_comm, and ways to wait on them. Private to partition. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

enum { TS_MAX_WINDOWS = 12 };

typedef struct ts_mpi {
    MPI_Comm all, node;  /* this job's ranks; those of them on this node */
    MPI_Comm neighbours; /* this node's ranks, of any job */
    int node_rank, node_ranks;
    MPI_Datatype line; /* 64 bytes. Counting in these lets a message pass 2 GiB, and a buffer's slack fills the last. */
    struct {
        MPI_Win window;
        void *data;
    } shared[TS_MAX_WINDOWS];
} ts_mpi;

/* Waits as MPI_Wait does, but leaves the core to others once the wait is no longer short. */
void ts_mpi_wait(MPI_Request *request);

/* Makes progress on requests, and says whether all are complete. */
bool ts_mpi_test(int count, MPI_Request *requests);

/* Reduces ints in place over a communicator. Collective. */
void ts_mpi_reduce(MPI_Comm among, int *values, int count, MPI_Op operation);
