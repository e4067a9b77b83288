/* A slot holds one batch on its way through the steps. Private to partition. */
#pragma once

#include "partition/mpi/comm.h"
#include "partition/mpi/work.h"

/* Starts zeroed. A step that fails leaves its error here, and the steps after it do nothing. So a failed batch travels
 * like any other, and its error surfaces when its turn to be written comes. */
typedef struct {
    ts_batch batch;
    ts_summary *summary; /* of this batch; set by compute */
    ts_summary *before;  /* of all earlier batches; set by placing */
    ts_buffer packed;    /* working space for encoding */
    ts_timings timings;
    ts_error error;
} ts_slot;

/* Slots that a rank needs to keep its threads busy while other batches wait their turn. */
static inline int ts_slots_per_rank(const ts_comm *comm)
{
    return 2 * comm->most_threads + 4;
}

ts_status ts_slot_init(ts_slot *slot, const ts_work *work, ts_error *error);

/* Adds the slot's seconds to `timings`, and frees it. */
void ts_slot_free(ts_slot *slot, const ts_work *work, ts_timings *timings);

/* Empties a slot for batch `index`. */
void ts_slot_begin(ts_slot *slot, const ts_work *work, int64_t index);

typedef void ts_slot_step(ts_slot *slot, const ts_work *work);
ts_slot_step ts_slot_read, ts_slot_compute, ts_slot_encode;

/* Writes `parts`, which are the slot's own encoded `out` or a copy of it, and puts their CRCs in its summary. */
void ts_slot_write(ts_slot *slot, const ts_work *work, const ts_buffer *parts);
