/* The engine: runs a job's batches over a team's ranks and threads.
 *
 * Every batch is read, computed, placed (which needs the counts of those before it), encoded and written. One thread
 * takes one batch at a time through a step, so kernels need no threads of their own, and the steps of different
 * batches overlap. */
#pragma once

#include "core/batch/column.h"
#include "partition/mpi/comm.h"

typedef enum {
    TS_ROOT_READS_AND_WRITES,
    TS_RANKS_READ,          /* and the root writes, in order */
    TS_RANKS_READ_AND_WRITE /* in rounds */
} ts_flow;

/* The same on every rank. Holds no pointers. */
typedef struct {
    ts_flow flow;
    int64_t batches, batch_bytes;
    int columns;
    ts_column column[TS_MAX_PARTS];
} ts_plan;

typedef struct {
    ts_plan plan;

    /* From many threads at once. */
    const void *state;
    ts_status (*read)(const void *state, ts_batch *batch, ts_error *error);
    ts_status (*compute)(const void *state, ts_batch *batch, ts_error *error);

    /* On the ranks that write, from one thread at a time. Where all do, extend is collective, and threads call write at
     * once and in any order. */
    void *sink;
    ts_status (*extend)(void *sink, const ts_cursor *end, ts_error *error);
    ts_status (*write)(void *sink, int column, int64_t first, const ts_buffer *share, ts_error *error);
    void (*written)(void *sink, const ts_cursor *cursor);

    /* After a write, from any thread and while the next write runs. */
    void (*flush)(void *sink);

    /* Asked between batches, on every rank. Once any says so, the batches under way are finished and no more begin. */
    bool (*pause)(void *sink);
} ts_work;

/* Seconds spent in each step, summed over threads and ranks. Encoding counts as computing. */
typedef struct {
    double read, compute, write;
} ts_timings;

/* Runs batches from `cursor` until the last, a pause or a failure; advances `cursor` and adds to `effort`. Of several
 * failures it reports the first in batch order. The results are the same on every rank. Collective. */
ts_status ts_engine_run(const ts_comm *comm, const ts_work *work, ts_cursor *cursor, ts_timings *effort,
                        ts_error *error);

/* The largest batch, in bytes, with which a rank stays inside its memory bound. */
int64_t ts_engine_largest_batch(const ts_comm *comm);
