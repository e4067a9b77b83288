/* The engine: runs a job's batches over ranks and threads.
 *
 * Every batch is read, computed, placed (which needs the counts of those before it), encoded and written. One thread
 * takes one batch at a time through a step, so kernels need no threads of their own, and the steps of different
 * batches overlap. */
#pragma once

#include "partition/mpi/comm.h"
#include "partition/mpi/work.h"

/* Runs batches from `cursor` until the last, a stop or a failure; advances `cursor` and adds to `timings`. Of several
 * failures it reports the first in batch order. The results are the same on every rank. Collective. */
ts_status ts_engine_run(const ts_comm *comm, const ts_work *work, ts_summary *cursor, ts_timings *timings,
                        ts_error *error);

/* The largest batch, in bytes, with which a rank stays inside its memory bound. */
int64_t ts_engine_largest_batch(const ts_comm *comm);
