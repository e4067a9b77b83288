/* The all-to-all of TS_RANKS_EXCHANGE, in which every rank has a share of every batch. It goes in bounded rounds, and
 * the ranks own a round's batches in turn. Private to partition.
 */
#pragma once

#include "partition/mpi/comm.h"
#include "partition/mpi/work.h"

/* Starts zeroed but for the first two members. */
typedef struct {
    const ts_comm *comm;
    const ts_work *work;
    int64_t first;    /* batch of this round */
    int each;         /* batches that a rank owns in a whole round */
    ts_batch *shares; /* what this rank has of one owner's batches */

    /* [each, inputs]: what has come for this rank's batches from the ranks before it, and from itself and the rest. */
    ts_buffer *earlier, *later;
    int64_t *sizes; /* [2, each, inputs] */
    void *requests;
} ts_exchange;

/* Brings the shares of the next batches, from `first` on, of which there is at least one, to their owners. Fills
 * `round` with the work of running those batches, whose read step hands out what has come. Collective. */
ts_status ts_exchange_round(ts_exchange *exchange, int64_t first, ts_work *round, ts_error *error);

void ts_exchange_free(ts_exchange *exchange);
