#include "partition/mpi/affinity.h"

#include "partition/mpi/handles.h"
#include "partition/plan/cgroup.h"

#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_THREADS = 1024 };

static int from_environment(const char *name)
{
    const char *text = getenv(name);
    return text ? (int)ts_clamp(strtol(text, NULL, 10), 0, MOST_THREADS) : 0;
}

static cpu_set_t cores_of(pid_t process)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    sched_getaffinity(process, sizeof cores, &cores);
    return cores;
}

/* Finds the most ranks that may run on any one of this rank's cores, and how many cores the node's ranks cover. */
static void survey_node(const ts_mpi *mpi, int *sharing, int *covered)
{
    const cpu_set_t own = cores_of(0);
    int users[CPU_SETSIZE];
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        users[core] = CPU_ISSET(core, &own) != 0;
    ts_mpi_reduce(mpi->neighbours, users, CPU_SETSIZE, MPI_SUM);
    for (size_t core = 0; core < CPU_SETSIZE; core++) {
        *covered += users[core] > 0;
        if (CPU_ISSET(core, &own) && users[core] > *sharing)
            *sharing = users[core];
    }
}

int ts_comm_choose_threads(ts_comm *comm, int requested)
{
    int sharing = 1;
    int covered = 0;
    int neighbours = 1;
    if (comm->mpi) {
        survey_node(comm->mpi, &sharing, &covered);
        MPI_Comm_size(comm->mpi->neighbours, &neighbours);
    }
    int64_t share = ts_min(omp_get_num_procs() / sharing, ts_cgroup_cores("") / neighbours);
    if (from_environment("SLURM_CPUS_PER_TASK") > 0)
        share = ts_min(share, from_environment("SLURM_CPUS_PER_TASK"));
    if (requested == 0)
        requested = from_environment("OMP_NUM_THREADS");
    comm->most_threads = comm->threads = requested > 0 ? requested : (int)ts_max(1, share);
    omp_set_dynamic(0);
    omp_set_num_threads(comm->threads);
    if (comm->mpi)
        ts_mpi_reduce(comm->mpi->all, &comm->most_threads, 1, MPI_MAX);
    else
        covered = omp_get_num_procs();

    /* The parent is mpirun or its daemon, which may use every core that the job was given. */
    if (from_environment("OMPI_COMM_WORLD_SIZE") < 1 || (!comm->mpi && from_environment("OMPI_COMM_WORLD_SIZE") > 1) ||
        omp_get_proc_bind() != omp_proc_bind_false)
        return 0;
    const cpu_set_t given = cores_of(getppid());
    return (int)ts_max(0, ts_min(CPU_COUNT(&given), ts_cgroup_cores("")) - covered);
}
