/* The job behind lod convert, lod append and a ragged slice: sequences of some inputs are copied, one input after
 * another, with their levels, values and weights, and with the times and user ids of events. */
#pragma once

#include "app/jobs/input/levels.h"

enum { TS_CARRIED = 4 };

typedef struct ts_copy_source ts_copy_source;

/* Starts zeroed. */
typedef struct {
    ts_buffer sources;       /* of pointers to ts_copy_source */
    int count;               /* of the sources that are copied, which come first */
    int column[TS_CARRIED];  /* of the values and each dataset beside them; -1 if it is not written */
    bool widens[TS_CARRIED]; /* the inputs hold different integers, and the output int64 */
} ts_ragged_copy;

/* Opens the next input. `opened`, if not NULL, gets a borrowed view of it. */
ts_status ts_ragged_copy_add(ts_ragged_copy *copy, const ts_node *node, const ts_ragged **opened, ts_error *error);

/* Ends a job's open step: checks that the inputs agree, cuts the work and declares the output. `selected` and `forms`
 * are as in ts_levels_request. */
ts_status ts_ragged_copy_plan(ts_ragged_copy *copy, const ts_selected_sequences *selected, unsigned forms, ts_run *run,
                              ts_error *error);

/* Steps for a job whose state starts with a ts_ragged_copy. Compute does not look at it. */
ts_status ts_ragged_copy_read(const void *copy, ts_batch *batch, ts_error *error);
ts_status ts_ragged_copy_compute(const void *copy, ts_batch *batch, ts_error *error);
void ts_ragged_copy_close(void *copy);
