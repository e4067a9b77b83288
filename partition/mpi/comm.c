#include "partition/mpi/comm.h"

#include "partition/mpi/handles.h"

#include <stdio.h>
#include <stdlib.h>

ts_status ts_comm_start(ts_comm *comm, ts_error *error)
{
    *comm = (ts_comm){.ranks = 1, .threads = 1, .most_threads = 1};
    if (!getenv("OMPI_COMM_WORLD_SIZE") && !getenv("PMIX_RANK") && !getenv("PMI_RANK")) {
        const char *tasks = getenv("SLURM_STEP_NUM_TASKS");
        if (tasks && strtol(tasks, NULL, 10) > 1)
            return ts_fail(error, "srun started %s tasks that cannot reach each other; pass it --mpi=pmix", tasks);
        return TS_OK;
    }
    ts_mpi *mpi = ts_allocate(1, sizeof *mpi, error);
    if (!mpi)
        return TS_FAILED;
    /* No shared file pointer is used, and this way of keeping one leaves lock files beside the output. */
    setenv("OMPI_MCA_sharedfp", "^lockedfile", 0);
    /* Lock ranges only. On NFS Open MPI would lock the whole file, and wait for ever for the output's own lock. */
    setenv("OMPI_MCA_fs_ufs_lock_algorithm", "3", 1);
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    mpi->all = MPI_COMM_WORLD;
    MPI_Comm_rank(mpi->all, &comm->rank);
    MPI_Comm_size(mpi->all, &comm->ranks);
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
    ts_comm_any(comm, false);
    MPI_Type_free(&comm->mpi->line);
    MPI_Comm_free(&comm->mpi->node);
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

const void *ts_comm_handle(const ts_comm *comm)
{
    return &comm->mpi->all;
}
