#include "partition/mpi/messages.h"

#include <malloc.h>

/* A slot's buffers come to about twice a batch, with scratch space and headroom. */
#define ALL_BATCHES (64 * TS_MIB)

int64_t ts_engine_largest_batch(const ts_team *team)
{
    return ts_max(256 * TS_KIB, ALL_BATCHES / ts_slots_per_rank(team));
}

ts_status ts_engine_run(const ts_team *team, const ts_work *work, ts_cursor *cursor, ts_effort *effort, ts_error *error)
{
    ts_effort spent = {0};
    ts_status status;
    if (work->plan.flow == TS_RANKS_READ_AND_WRITE) {
        status = ts_run_rounds(team, work, cursor, &spent, error);
    } else if (team->ranks == 1) {
        status = ts_deal(team, work, cursor, &spent, error);
    } else {
        ts_trays_open(team, work->plan.batch_bytes);
        status = team->rank == 0 ? ts_deal(team, work, cursor, &spent, error) : ts_serve(team, work, &spent, error);
        ts_trays_close(team);
    }

    malloc_trim(0); /* or the next stretch's buffers would come on top of what the heap keeps of these */

    status = ts_team_agree(team, status, error);
    ts_team_broadcast(team, cursor, sizeof *cursor);
    double seconds[] = {spent.read, spent.compute, spent.write};
    if (team->ranks > 1)
        MPI_Allreduce(MPI_IN_PLACE, seconds, TS_COUNT(seconds), MPI_DOUBLE, MPI_SUM, team->links->all);
    *effort = (ts_effort){effort->read + seconds[0], effort->compute + seconds[1], effort->write + seconds[2]};
    return status;
}
