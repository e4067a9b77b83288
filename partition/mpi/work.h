/* What the engine is given to run. */
#pragma once

#include "core/base/clock.h"
#include "core/batch/column.h"
#include "io/output/writer.h"

#include <stdatomic.h>

typedef enum {
    TS_ROOT_READS_AND_WRITES,
    TS_RANKS_READ,          /* and the root writes, in order */
    TS_RANKS_EXCHANGE,      /* the same, but each reads a share of every batch, and those are joined in rank order */
    TS_RANKS_READ_AND_WRITE /* in rounds */
} ts_flow;

/* The same on every rank. Holds no pointers. */
typedef struct {
    ts_flow flow;
    int64_t batches, batch_bytes;
    ts_batch_layout layout;
} ts_plan;

/* Called from many threads at once. */
typedef ts_status ts_batch_step(const void *state, ts_batch *batch, ts_error *error);

typedef struct {
    ts_plan plan;
    const ts_column *columns;

    const void *state;
    ts_batch_step *read, *compute; /* either may be NULL */
    ts_writer *writer;             /* open on the ranks that write */

    /* Once any rank's flag is set or its deadline has passed, the batches under way are finished and no more begin. */
    const atomic_bool *stop;
    double deadline;

    /* Told of the cursor as it advances, from one thread at a time. May be NULL. */
    void (*progress)(void *observer, const ts_summary *cursor);
    void *observer;
} ts_work;

static inline bool ts_work_should_stop(const ts_work *work)
{
    return *work->stop || ts_seconds() >= work->deadline;
}

/* Seconds spent in each step, summed over threads and ranks. Encoding counts as computing. */
typedef struct {
    double read, compute, write;
} ts_timings;

static inline void ts_timings_add(ts_timings *timings, ts_timings more)
{
    *timings = (ts_timings){timings->read + more.read, timings->compute + more.compute, timings->write + more.write};
}
