/* What started this process. A launcher's variables are inherited, so their presence does not make a process a rank:
 * it may be one of many commands in a task's script. */
#pragma once

#include "core/base/error.h"

#include <stdbool.h>

typedef struct {
    const char *name; /* for messages */
    long task, tasks; /* 0 and 1 without a launcher; `tasks` is 0 if only MPI can tell */
    bool has_mpi;     /* this MPI can join its tasks */
    bool scripted;    /* the launcher started a script or another program, and that one started this */
} ts_launcher;

ts_launcher ts_launcher_find(void);

/* Says whether this process should start MPI, or refuses a launch that can work neither with it nor without. */
ts_status ts_launcher_decide(const ts_launcher *launcher, bool *starts_mpi, ts_error *error);
