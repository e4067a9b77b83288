/* How many threads a rank should run. */
#pragma once

#include "partition/mpi/comm.h"

/* Gives each rank `requested` threads or, if that is 0, its share of the cores that it may use. Returns how many cores
 * of this node the launcher's binding leaves idle. Collective. */
int ts_comm_choose_threads(ts_comm *comm, int requested);
