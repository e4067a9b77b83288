/* The steps that lod convert, lod append and a ragged slice share: sequences of some inputs are copied, one input after
 * another, with their levels, values and weights, and with the times and user ids of events. */
#pragma once

#include "app/jobs/ragged/ids.h"
#include "app/jobs/ragged/sources.h"

/* What compute knows of each dataset that is carried. */
typedef struct {
    int column[TS_CARRIED];  /* -1 if it is not written */
    bool widens[TS_CARRIED]; /* the inputs hold different integers, and the output 64-bit ones */
} ts_copy_plan;

/* What a rank that reads knows. Starts zeroed but for `plan`, which the job replicates. */
typedef struct {
    ts_copy_plan *plan;
    ts_copy_sources *sources; /* those that have sequences */
    ts_copy_source *empty;    /* the deepest of the others, which is copied if there are none */
    bool made_signed[TS_CARRIED];
    ts_levels_total levels;
    ts_copied_ids ids;
} ts_ragged_copy;

/* Opens the next input. `opened`, if not NULL, gets a view of it, which lasts if it is the only one. */
ts_status ts_ragged_copy_add(ts_ragged_copy *copy, const ts_node *node, const ts_ragged **opened, ts_error *error);

/* Ends a job's open step: checks that the inputs agree, cuts the work and declares the output. `selected` and `forms`
 * are as in ts_levels_request. */
ts_status ts_ragged_copy_plan(ts_ragged_copy *copy, const ts_axis *selected, unsigned forms, ts_run *run,
                              ts_error *error);

/* For batches whose buffers are a ts_copy_in and a ts_copy_scratch. */
ts_status ts_ragged_copy_read(const ts_ragged_copy *copy, ts_batch *batch, ts_error *error);
ts_status ts_ragged_copy_compute(const ts_copy_plan *plan, ts_batch *batch, ts_error *error);

void ts_ragged_copy_close(ts_ragged_copy *copy);
