#include "partition/mpi/comm.h"

#include "partition/mpi/handles.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

ts_status ts_comm_start(ts_comm *comm, const ts_launcher *launcher, uint32_t job, ts_error *error)
{
    bool starts_mpi;
    *comm = TS_LONE_RANK;
    const ts_status decided = ts_launcher_decide(launcher, &starts_mpi, error);
    if (!starts_mpi)
        return decided;
    ts_mpi *mpi = ts_allocate(1, sizeof *mpi, error);
    if (!mpi)
        return TS_FAILED;
    /* No shared file pointer is used, and this way of keeping one leaves lock files beside the output. */
    setenv("OMPI_MCA_sharedfp", "^lockedfile", 0);
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_split(MPI_COMM_WORLD, (int)(job >> 1), 0, &mpi->all);
    MPI_Comm_rank(mpi->all, &comm->rank);
    MPI_Comm_size(mpi->all, &comm->ranks);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &mpi->neighbours);
    MPI_Comm_split_type(mpi->all, MPI_COMM_TYPE_SHARED, comm->rank, MPI_INFO_NULL, &mpi->node);
    MPI_Comm_rank(mpi->node, &mpi->node_rank);
    MPI_Comm_size(mpi->node, &mpi->node_ranks);
    MPI_Type_contiguous(64, MPI_BYTE, &mpi->line);
    MPI_Type_commit(&mpi->line);
    comm->mpi = mpi;
    if (provided < MPI_THREAD_SERIALIZED)
        return ts_fail(error, "this MPI library does not support threads (MPI_THREAD_SERIALIZED)");
    return TS_OK;
}

void ts_comm_stop(ts_comm *comm)
{
    if (!comm->mpi)
        return;
    /* A launcher kills every rank once one exits with a failure, so none may leave before the root has spoken. */
    ts_mpi_reduce(MPI_COMM_WORLD, &(int){0}, 1, MPI_MAX);
    MPI_Type_free(&comm->mpi->line);
    MPI_Comm_free(&comm->mpi->node);
    MPI_Comm_free(&comm->mpi->neighbours);
    MPI_Comm_free(&comm->mpi->all);
    MPI_Finalize();
    free(comm->mpi);
    comm->mpi = NULL;
}

void ts_comm_abort(const ts_comm *comm, const ts_error *error)
{
    fprintf(stderr, "treeslice: error: rank %d: %s\n", comm->rank, error->message);
    MPI_Abort(comm->mpi->all, EXIT_FAILURE);
    abort();
}

static void broadcast_from(const ts_comm *comm, int rank, void *bytes, int64_t size)
{
    MPI_Request request;
    MPI_Ibcast(bytes, (int)size, MPI_BYTE, rank, comm->mpi->all, &request);
    ts_mpi_wait(&request);
}

ts_status ts_comm_agree(const ts_comm *comm, ts_status status, ts_error *error)
{
    if (comm->ranks == 1)
        return status;
    int first = status == TS_OK ? comm->ranks : comm->rank;
    ts_mpi_reduce(comm->mpi->all, &first, 1, MPI_MIN);
    if (first == comm->ranks)
        return TS_OK;
    error->status = status;
    broadcast_from(comm, first, error, sizeof *error);
    return error->status;
}

bool ts_comm_any(const ts_comm *comm, bool says)
{
    int any = says;
    if (comm->ranks > 1)
        ts_mpi_reduce(comm->mpi->all, &any, 1, MPI_MAX);
    return any;
}

static void reduce(const void *context, ts_reduction reduction, int64_t *values, int count)
{
    const ts_comm *comm = context;
    MPI_Request request;
    if (comm->ranks > 1) {
        (reduction == TS_SUM_OF_EARLIER ? MPI_Iexscan : MPI_Iallreduce)(MPI_IN_PLACE, values, count, MPI_INT64_T,
                                                                        reduction == TS_LEAST ? MPI_MIN : MPI_SUM,
                                                                        comm->mpi->all, &request);
        ts_mpi_wait(&request);
    }
    if (reduction == TS_SUM_OF_EARLIER && comm->rank == 0)
        memset(values, 0, (size_t)count * sizeof *values);
}

ts_reducer ts_comm_reducer(const ts_comm *comm)
{
    return (ts_reducer){reduce, comm};
}

void ts_comm_broadcast(const ts_comm *comm, void *bytes, int64_t size)
{
    if (comm->ranks > 1 && size > 0)
        broadcast_from(comm, 0, bytes, size);
}

ts_status ts_comm_broadcast_buffer(const ts_comm *comm, ts_buffer *buffer, ts_error *error)
{
    int64_t size = buffer->size;
    ts_comm_broadcast(comm, &size, sizeof size);
    if (ts_comm_agree(comm, ts_buffer_resize(buffer, size, 1, error), error))
        return error->status;
    ts_comm_broadcast(comm, buffer->data, size);
    return TS_OK;
}

ts_status ts_comm_gather(const ts_comm *comm, const ts_buffer *own, ts_buffer_taker *take, void *context,
                         ts_error *error)
{
    ts_status status = TS_OK;
    ts_buffer received = {0};
    MPI_Request request;
    if (comm->rank > 0) {
        MPI_Send(&own->size, 1, MPI_INT64_T, 0, 0, comm->mpi->all);
        MPI_Isend(own->data, (int)ts_divide_up(own->size, TS_LINE), comm->mpi->line, 0, 0, comm->mpi->all, &request);
        ts_mpi_wait(&request);
    }
    for (int rank = 1; comm->rank == 0 && rank < comm->ranks; rank++) {
        int64_t size;
        MPI_Recv(&size, 1, MPI_INT64_T, rank, 0, comm->mpi->all, MPI_STATUS_IGNORE);
        if (ts_buffer_resize(&received, size, 1, error))
            ts_comm_abort(comm, error);
        MPI_Recv(received.data, (int)ts_divide_up(size, TS_LINE), comm->mpi->line, rank, 0, comm->mpi->all,
                 MPI_STATUS_IGNORE);
        status = status ? status : take(context, &received, error);
    }
    ts_buffer_free(&received);
    return ts_comm_agree(comm, status, error);
}

const void *ts_comm_handle(const ts_comm *comm)
{
    return &comm->mpi->all;
}
