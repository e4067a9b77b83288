#include "partition/mpi/alarm.h"

#include "partition/mpi/handles.h"

enum { ALARM_TAG = 32767 }; /* the highest that every MPI has */

bool ts_alarm_heard(const ts_comm *comm)
{
    int heard = 0;
    if (comm->ranks > 1)
        MPI_Iprobe(MPI_ANY_SOURCE, ALARM_TAG, comm->mpi->all, &heard, MPI_STATUS_IGNORE);
    return heard;
}

void ts_alarm_settle(const ts_comm *comm, bool raises)
{
    if (comm->ranks == 1)
        return;
    int raised = raises && !ts_alarm_heard(comm);
    for (int rank = 0; raised && rank < comm->ranks; rank++) {
        MPI_Request request;
        MPI_Isend(NULL, 0, MPI_BYTE, rank, ALARM_TAG, comm->mpi->all, &request);
        MPI_Request_free(&request);
    }
    ts_mpi_reduce(comm->mpi->all, &raised, 1, MPI_SUM);
    for (; raised > 0; raised--)
        MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, ALARM_TAG, comm->mpi->all, MPI_STATUS_IGNORE);
}
