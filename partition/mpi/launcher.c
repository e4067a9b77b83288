#include "partition/mpi/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long number(const char *variable, long fallback)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : fallback;
}

/* A launcher sets a task's number for its child alone, so a parent that has it too is within the task. */
static bool parent_has(const char *variable)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/environ", getppid());
    FILE *file = fopen(path, "re");
    char *entry = NULL;
    size_t capacity = 0;
    bool found = false;
    while (file && !found && getdelim(&entry, &capacity, '\0', file) > 0)
        found = strncmp(entry, variable, strlen(variable)) == 0 && entry[strlen(variable)] == '=';
    free(entry);
    if (file)
        fclose(file);
    return found;
}

static ts_launcher described(const char *name, const char *task, long tasks, bool has_mpi)
{
    return (ts_launcher){name, number(task, 0), tasks, has_mpi, parent_has(task)};
}

/* The innermost launcher comes first: mpirun and MPICH's both start their daemons through srun. */
ts_launcher ts_launcher_find(void)
{
    if (getenv("OMPI_COMM_WORLD_SIZE"))
        return described("mpirun", "OMPI_COMM_WORLD_RANK", number("OMPI_COMM_WORLD_SIZE", 0), true);
    if (getenv("PMI_RANK") && (getenv("MPI_LOCALNRANKS") || !getenv("SLURM_STEP_NUM_TASKS")) && !getenv("PMIX_RANK"))
        return described("another MPI's launcher", "PMI_RANK", number("PMI_SIZE", 0), false);
    /* A batch script has a task number too, but only a step has a count of tasks. */
    if (getenv("SLURM_STEP_NUM_TASKS"))
        return (ts_launcher){"srun", number("SLURM_PROCID", 0), number("SLURM_STEP_NUM_TASKS", 1),
                             getenv("PMIX_RANK") || getenv("PMI_RANK"), parent_has("SLURM_STEP_NUM_TASKS")};
    if (getenv("PMIX_RANK"))
        return described("the launcher", "PMIX_RANK", 0, true);
    return (ts_launcher){.tasks = 1};
}

/* PMIx lets a task start MPI once, and Open MPI aborts the second time. So the first command leaves a mark in the
 * launcher's own temporary folder, which goes when the launcher ends. */
static bool task_has_used_mpi(const ts_launcher *launcher)
{
    const char *folder = getenv("PMIX_SERVER_TMPDIR");
    const char *job = getenv("PMIX_NAMESPACE");
    if (!folder || !job)
        return false;
    char mark[PATH_MAX];
    snprintf(mark, sizeof mark, "%s/treeslice.%s.%ld", folder, job, launcher->task);
    const int file = open(mark, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    const bool used = file < 0 && errno == EEXIST;
    close(file);
    return used;
}

#define OR_ALONE ", or give treeslice " TS_PARAM(alone) " to run each by itself"

ts_status ts_launcher_decide(const ts_launcher *launcher, bool *starts_mpi, ts_error *error)
{
    *starts_mpi = false;
    if (launcher->tasks == 1 || (!launcher->has_mpi && launcher->scripted))
        return TS_OK;
    if (!launcher->has_mpi)
        return ts_fail(error, "%s started copies of this command that cannot reach each other; %s" OR_ALONE,
                       launcher->name,
                       strcmp(launcher->name, "srun") == 0 ? "pass it --mpi=pmix" : "use Open MPI's mpirun");
    if (launcher->scripted && task_has_used_mpi(launcher))
        return ts_fail(error, "only one command in a task of %s can use MPI; launch each command anew" OR_ALONE,
                       launcher->name);
    *starts_mpi = true;
    return TS_OK;
}
