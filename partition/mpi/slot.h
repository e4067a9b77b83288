/* A slot holds one batch on its way through the steps. Private to partition. */
#pragma once

#include "partition/mpi/engine.h"

/* A step that fails leaves its error here, and the steps after it do nothing. So a failed batch travels like any
 * other, and its error surfaces when its turn to be written comes. */
typedef struct {
    ts_batch batch;
    ts_tally tally[TS_MAX_PARTS]; /* set by compute */
    ts_place place[TS_MAX_PARTS]; /* set before encode */
    int64_t tray;                 /* see post.h */
    ts_timings effort;
    ts_error error;
} ts_slot;

/* Slots that a rank needs to keep its threads busy while other batches wait their turn. */
int ts_slots_per_rank(const ts_comm *comm);

/* Empties a slot for batch `index`. */
void ts_slot_begin(ts_slot *slot, int64_t index);

void ts_slot_read(ts_slot *slot, const ts_work *work);
void ts_slot_compute(ts_slot *slot, const ts_work *work);
void ts_slot_encode(ts_slot *slot, const ts_work *work);

/* `shares` is the slot's own `out`, or where that has been copied to. */
void ts_slot_write(ts_slot *slot, const ts_buffer *shares, const ts_work *work);

/* Adds the slot's seconds to `effort`, and frees its buffers. */
void ts_slot_retire(ts_slot *slot, ts_timings *effort);

/* Moves a cursor past one batch, whose shares have these tallies and CRCs. */
void ts_cursor_advance(ts_cursor *cursor, const ts_plan *plan, const ts_tally *tally, const uint32_t *crc);

/* The three ways of running, which ts_engine_run chooses among. Only the root's cursor need be right afterwards. */
ts_status ts_deal(const ts_comm *comm, const ts_work *work, ts_cursor *cursor, ts_timings *effort, ts_error *error);
ts_status ts_serve(const ts_comm *comm, const ts_work *work, ts_timings *effort, ts_error *error);
ts_status ts_run_rounds(const ts_comm *comm, const ts_work *work, ts_cursor *cursor, ts_timings *effort,
                        ts_error *error);
