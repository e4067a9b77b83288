#include "partition/mpi/engine.h"

#include "partition/mpi/collective.h"
#include "partition/mpi/coordinator.h"
#include "partition/mpi/exchange.h"
#include "partition/mpi/worker.h"

#include <malloc.h>

/* A slot's buffers come to about twice a batch, with scratch space and headroom. */
#define ALL_BATCHES (64 * TS_MIB)

int64_t ts_engine_largest_batch(const ts_comm *comm)
{
    return ts_max(256 * TS_KIB, ALL_BATCHES / ts_slots_per_rank(comm));
}

/* Gives every rank the outcome and the root's cursor. */
static ts_status conclude(const ts_comm *comm, ts_status status, ts_summary *cursor, ts_error *error)
{
    status = ts_comm_agree(comm, status, error);
    ts_comm_broadcast(comm, cursor, ts_summary_bytes(cursor->columns));
    return status;
}

/* The flows in which the root writes. Only an exchange takes more than one round. */
static ts_status run_pipeline(const ts_comm *comm, const ts_work *work, ts_summary *cursor, ts_timings *spent,
                              ts_error *error)
{
    const ts_mailboxes mailboxes = ts_mailboxes_open(comm, work->plan.batch_bytes);
    ts_work round = *work;
    ts_exchange exchange = {comm, work};
    ts_coordinator *coordinator = NULL;
    ts_worker *worker = NULL;
    ts_status status =
        ts_comm_agree(comm,
                      comm->rank == 0 ? ts_coordinator_open(&coordinator, comm, &round, &mailboxes, error)
                                      : ts_worker_open(&worker, comm, &round, &mailboxes, error),
                      error);
    for (bool stopped = false; status == TS_OK && !stopped && cursor->batches < work->plan.batches;) {
        const double start = ts_seconds();
        if (work->plan.flow == TS_RANKS_EXCHANGE &&
            (status = ts_exchange_round(&exchange, cursor->batches, &round, error)))
            break;
        spent->read += ts_seconds() - start;
        if (worker)
            ts_worker_run(worker);
        status = conclude(comm, coordinator ? ts_coordinator_run(coordinator, cursor, error) : TS_OK, cursor, error);
        stopped = cursor->stop || cursor->batches < round.plan.batches;
    }
    ts_coordinator_close(coordinator, spent);
    ts_worker_close(worker, spent);
    ts_exchange_free(&exchange);
    ts_mailboxes_close(comm, &mailboxes);
    return status;
}

ts_status ts_engine_run(const ts_comm *comm, const ts_work *work, ts_summary *cursor, ts_timings *timings,
                        ts_error *error)
{
    ts_timings spent = {0};
    const ts_status status = work->plan.flow == TS_RANKS_READ_AND_WRITE
                                 ? conclude(comm, ts_run_collective(comm, work, cursor, &spent, error), cursor, error)
                                 : run_pipeline(comm, work, cursor, &spent, error);
    cursor->stop = false;

    malloc_trim(0); /* or the next call's buffers would come on top of what the heap keeps of these */

    double seconds[] = {spent.read, spent.compute, spent.write};
    if (comm->ranks > 1)
        MPI_Allreduce(MPI_IN_PLACE, seconds, TS_COUNT(seconds), MPI_DOUBLE, MPI_SUM, comm->mpi->all);
    ts_timings_add(timings, (ts_timings){seconds[0], seconds[1], seconds[2]});
    return status;
}
