/* What a run of consecutive batches adds up to. Summaries join associatively, so one type serves for a batch, for a
 * rank's share of a round, and for all that a job has written: the cursor, from which a later run can go on. */
#pragma once

#include "core/batch/batch.h"

#include <stddef.h>

/* A run of one column's elements. The extent of everything before a batch is where that batch goes. */
typedef struct {
    int64_t count, bytes; /* as stored, before compression */
    int64_t base;         /* what offsets after the run are rebased by */
    bool restarts;        /* the base returned to 0 within the run */
    uint32_t crc;         /* of the bytes, once they are encoded */
} ts_extent;

/* Holds no pointers, so it can be sent and saved as its bytes. */
typedef struct {
    int64_t batches;
    int64_t totals[TS_MAX_TOTALS];
    int columns;
    bool stop; /* some rank has been asked to stop */
    ts_extent column[];
} ts_summary;

static inline int64_t ts_summary_bytes(int columns)
{
    return (int64_t)(sizeof(ts_summary) + (size_t)columns * sizeof(ts_extent));
}

/* `count` summaries of no batches, side by side, to be released with free(). NULL, with the error set, on failure. */
ts_summary *ts_summaries_new(int64_t count, int columns, ts_error *error);

static inline ts_summary *ts_summary_at(ts_summary *summaries, int64_t index)
{
    return (ts_summary *)((char *)summaries + index * ts_summary_bytes(summaries->columns));
}

/* Of all columns, before compression. */
int64_t ts_summary_stored_bytes(const ts_summary *summary);

void ts_summary_clear(ts_summary *summary);
void ts_summary_copy(ts_summary *to, const ts_summary *from);

/* Adds the batches that follow those of `summary`. */
void ts_summary_append(ts_summary *summary, const ts_summary *next);
