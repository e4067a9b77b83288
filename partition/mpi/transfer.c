#include "partition/mpi/transfer.h"

#include "partition/mpi/handles.h"

/* Messages between two ranks keep their order, and the engine sends none meanwhile, so one tag serves. */
enum { TAG = 0 };

void ts_comm_send_struct(const ts_comm *comm, int to, const void *bytes, int size)
{
    MPI_Request request;
    MPI_Issend(bytes, size, MPI_BYTE, to, TAG, comm->mpi->all, &request);
    ts_mpi_wait(&request);
}

void ts_comm_receive_struct(const ts_comm *comm, int from, void *bytes, int size)
{
    MPI_Request request;
    MPI_Irecv(bytes, size, MPI_BYTE, from, TAG, comm->mpi->all, &request);
    ts_mpi_wait(&request);
}

/* Both ranks are at hand once the size has passed. So the bytes go without a pause, in which they might not move. */
void ts_comm_send(const ts_comm *comm, int to, const ts_buffer *bytes)
{
    ts_comm_send_struct(comm, to, &bytes->size, sizeof bytes->size);
    MPI_Send(bytes->data, (int)ts_divide_up(bytes->size, TS_LINE), comm->mpi->line, to, TAG, comm->mpi->all);
}

void ts_comm_receive(const ts_comm *comm, int from, ts_buffer *bytes)
{
    int64_t size;
    ts_error error;
    ts_comm_receive_struct(comm, from, &size, sizeof size);
    bytes->size = 0;
    if (ts_buffer_resize(bytes, size, 1, &error))
        ts_comm_abort(comm, &error);
    MPI_Recv(bytes->data, (int)ts_divide_up(size, TS_LINE), comm->mpi->line, from, TAG, comm->mpi->all,
             MPI_STATUS_IGNORE);
}

int ts_comm_neighbours(const ts_comm *comm)
{
    int ranks = 1;
    if (comm->mpi)
        MPI_Comm_size(comm->mpi->neighbours, &ranks);
    return ranks;
}
