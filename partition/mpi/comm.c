#include "partition/mpi/handles.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

double ts_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void ts_wait(MPI_Request *request)
{
    const double start = ts_seconds();
    for (int done; MPI_Test(request, &done, MPI_STATUS_IGNORE), !done;) {
        /* Sleeping a sixteenth of the time waited so far adds at most that much to the wait. */
        const int64_t nap = ts_min((int64_t)((ts_seconds() - start) * 1e9 / 16), 2000000);
        if (nap >= 10000)
            nanosleep(&(struct timespec){0, nap}, NULL);
    }
}

void ts_reduce(MPI_Comm among, int *values, int count, MPI_Op operation)
{
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_INT, operation, among, &request);
    ts_wait(&request);
}

ts_status ts_team_start(ts_team *team, ts_error *error)
{
    *team = (ts_team){.ranks = 1, .threads = 1, .most_threads = 1};
    if (!getenv("OMPI_COMM_WORLD_SIZE") && !getenv("PMIX_RANK") && !getenv("PMI_RANK")) {
        const char *tasks = getenv("SLURM_STEP_NUM_TASKS");
        if (tasks && strtol(tasks, NULL, 10) > 1)
            return ts_fail(error, "srun started %s tasks that cannot reach each other; pass it --mpi=pmix", tasks);
        return TS_OK;
    }
    struct ts_links *links = ts_allocate(1, sizeof *links, error);
    if (!links)
        return TS_FAILED;
    /* No shared file pointer is used, and this way of keeping one leaves lock files beside the output. */
    setenv("OMPI_MCA_sharedfp", "^lockedfile", 0);
    /* Lock ranges only. On NFS Open MPI would lock the whole file, and wait for ever for the output's own lock. */
    setenv("OMPI_MCA_fs_ufs_lock_algorithm", "3", 1);
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    links->all = MPI_COMM_WORLD;
    MPI_Comm_rank(links->all, &team->rank);
    MPI_Comm_size(links->all, &team->ranks);
    MPI_Comm_split_type(links->all, MPI_COMM_TYPE_SHARED, team->rank, MPI_INFO_NULL, &links->node);
    MPI_Comm_rank(links->node, &links->node_rank);
    MPI_Comm_size(links->node, &links->node_ranks);
    MPI_Type_contiguous(64, MPI_BYTE, &links->line);
    MPI_Type_commit(&links->line);
    team->links = links;
    if (provided < MPI_THREAD_SERIALIZED)
        return ts_fail(error, "this MPI library does not support threads (MPI_THREAD_SERIALIZED)");
    return TS_OK;
}

void ts_team_stop(ts_team *team)
{
    if (!team->links)
        return;
    /* A launcher kills every rank once one exits with a failure, so none may leave before the root has spoken. */
    ts_team_any(team, false);
    MPI_Type_free(&team->links->line);
    MPI_Comm_free(&team->links->node);
    MPI_Finalize();
    free(team->links);
    team->links = NULL;
}

void ts_team_abort(const ts_team *team, const ts_error *error)
{
    fprintf(stderr, "treeslice: error: rank %d: %s\n", team->rank, error->message);
    MPI_Abort(team->links->all, TS_FAILED);
    abort();
}

static void broadcast_from(const ts_team *team, int rank, void *bytes, int64_t size)
{
    MPI_Request request;
    MPI_Ibcast(bytes, (int)size, MPI_BYTE, rank, team->links->all, &request);
    ts_wait(&request);
}

ts_status ts_team_agree(const ts_team *team, ts_status status, ts_error *error)
{
    if (team->ranks == 1)
        return status;
    int first = status == TS_OK ? team->ranks : team->rank;
    ts_reduce(team->links->all, &first, 1, MPI_MIN);
    if (first == team->ranks)
        return TS_OK;
    error->status = status;
    broadcast_from(team, first, error, sizeof *error);
    return error->status;
}

bool ts_team_any(const ts_team *team, bool says)
{
    int any = says;
    if (team->ranks > 1)
        ts_reduce(team->links->all, &any, 1, MPI_MAX);
    return any;
}

void ts_team_broadcast(const ts_team *team, void *bytes, int64_t size)
{
    if (team->ranks > 1 && size > 0)
        broadcast_from(team, 0, bytes, size);
}

const void *ts_team_communicator(const ts_team *team)
{
    return &team->links->all;
}
