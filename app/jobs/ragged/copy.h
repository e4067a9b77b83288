/* The steps that lod convert, lod append and a ragged slice share: sequences of some inputs are copied, one input after
 * another, with their levels, values and weights, and with the times and user ids of events. */
#pragma once

#include "app/jobs/input/levels.h"
#include "app/jobs/ragged/ids.h"

enum { TS_CARRIED = 4 }; /* datasets that are copied row by row: the values, and each beside them */

/* What compute knows of each. */
typedef struct {
    int column[TS_CARRIED];  /* -1 if it is not written */
    bool widens[TS_CARRIED]; /* the inputs hold different integers, and the output int64 */
} ts_copy_plan;

typedef struct ts_copy_source ts_copy_source;

/* What a rank that reads knows. Starts zeroed but for `plan`, which the job replicates. */
typedef struct {
    ts_copy_plan *plan;
    ts_buffer sources; /* of pointers to ts_copy_source */
    int count;         /* of the sources that are copied, which come first */
    ts_copied_ids ids;
} ts_ragged_copy;

typedef struct {
    ts_buffer carried[TS_CARRIED]; /* raw chunks; empty where the batch has no rows */
    ts_levels_in levels;
} ts_copy_in;

typedef struct {
    ts_buffer rows, elements; /* of ts_span */
    ts_buffer decode;
} ts_copy_scratch;

/* Opens the next input. `opened`, if not NULL, gets a borrowed view of it. */
ts_status ts_ragged_copy_add(ts_ragged_copy *copy, const ts_node *node, const ts_ragged **opened, ts_error *error);

/* Ends a job's open step: checks that the inputs agree, cuts the work and declares the output. `selected` and `forms`
 * are as in ts_levels_request. */
ts_status ts_ragged_copy_plan(ts_ragged_copy *copy, const ts_axis *selected, unsigned forms, ts_run *run,
                              ts_error *error);

/* For batches whose buffers are a ts_copy_in and a ts_copy_scratch. */
ts_status ts_ragged_copy_read(const ts_ragged_copy *copy, ts_batch *batch, ts_error *error);
ts_status ts_ragged_copy_compute(const ts_copy_plan *plan, ts_batch *batch, ts_error *error);

void ts_ragged_copy_close(ts_ragged_copy *copy);
