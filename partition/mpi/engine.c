#include "partition/mpi/messages.h"

#include <malloc.h>

/* A slot's buffers come to about twice a batch, with scratch space and headroom. */
#define ALL_BATCHES (64 * TS_MIB)

int64_t ts_engine_largest_batch(const ts_comm *comm)
{
    return ts_max(256 * TS_KIB, ALL_BATCHES / ts_slots_per_rank(comm));
}

ts_status ts_engine_run(const ts_comm *comm, const ts_work *work, ts_cursor *cursor, ts_timings *effort,
                        ts_error *error)
{
    ts_timings spent = {0};
    ts_status status;
    if (work->plan.flow == TS_RANKS_READ_AND_WRITE) {
        status = ts_run_rounds(comm, work, cursor, &spent, error);
    } else if (comm->ranks == 1) {
        status = ts_deal(comm, work, cursor, &spent, error);
    } else {
        ts_trays_open(comm, work->plan.batch_bytes);
        status = comm->rank == 0 ? ts_deal(comm, work, cursor, &spent, error) : ts_serve(comm, work, &spent, error);
        ts_trays_close(comm);
    }

    malloc_trim(0); /* or the next stretch's buffers would come on top of what the heap keeps of these */

    status = ts_comm_agree(comm, status, error);
    ts_comm_broadcast(comm, cursor, sizeof *cursor);
    double seconds[] = {spent.read, spent.compute, spent.write};
    if (comm->ranks > 1)
        MPI_Allreduce(MPI_IN_PLACE, seconds, TS_COUNT(seconds), MPI_DOUBLE, MPI_SUM, comm->mpi->all);
    *effort = (ts_timings){effort->read + seconds[0], effort->compute + seconds[1], effort->write + seconds[2]};
    return status;
}
