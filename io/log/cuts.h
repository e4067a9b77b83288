/* Where the batches of a merge start in each of a rank's runs. A cut is a place in the merged events of all ranks, so
 * it does not depend on how the rows fell into ranks and runs. */
#pragma once

#include "core/base/reduce.h"
#include "io/log/runs.h"

/* Where a batch starts: `skipped` events into those of a user. */
typedef struct {
    int64_t user, skipped;
} ts_cut;

/* A cut in one run. */
typedef struct {
    int64_t user;     /* the first that is not wholly before the cut */
    int64_t event;    /* the first behind it */
    int64_t user_end; /* where the events of the cut's own user end, of which the run may have none */
} ts_cut_place;

typedef struct {
    const ts_runs *runs;
    ts_time_unit unit; /* that times are compared in */
    bool timed;
    int64_t batches;
    ts_buffer places; /* [batches + 1, runs] */
} ts_cuts;

/* Fills `places`, given a cut for each batch. They rise, from the first event of all. Collective, even on a rank that
 * fails. */
ts_status ts_cuts_find(ts_cuts *found, const ts_cut *cuts, ts_reducer ranks, ts_error *error);

static inline ts_cut_place *ts_cuts_place(const ts_cuts *found, int64_t cut, int64_t run)
{
    return (ts_cut_place *)found->places.data + cut * found->runs->count + run;
}

/* Those that a run has in a batch. */
static inline ts_span ts_cuts_events(const ts_cuts *found, int64_t batch, int64_t run)
{
    const int64_t first = ts_cuts_place(found, batch, run)->event;
    return (ts_span){first, ts_cuts_place(found, batch + 1, run)->event - first};
}
