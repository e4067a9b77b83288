/* The merge of sorted runs, cut into batches that can be read in any order. A cut is a place in the merged events, so
 * it does not depend on how the rows fell into runs. */
#pragma once

#include "core/events/merge.h"
#include "io/log/runs.h"

/* Where a batch starts: `skipped` events into those of a user. */
typedef struct {
    int64_t user, skipped;
} ts_merge_cut;

/* Starts zeroed. */
typedef struct {
    ts_runs *runs;
    ts_time_unit unit; /* no coarser than any run's */
    int width;         /* of the widest of their values */
    ts_id_list users;  /* all of them */

    int64_t kept_users, events;
    ts_buffer user_ids, offsets; /* of those that are kept */
    int64_t first_time, last_time;

    /* If set, the kept users are numbered 1, 2, ... as they are read, and an item gets the int32 at its id. */
    bool renumbers_users;
    ts_buffer item_numbers;

    int64_t batches;
    ts_buffer places; /* of each cut in each run */
} ts_merge;

/* Lists the users, and keeps those with `fewest` to `most` events. */
ts_status ts_merge_open(ts_merge *merge, ts_runs *runs, ts_time_unit unit, int64_t fewest, int64_t most,
                        ts_error *error);

/* Finds the cuts in each run. They rise, from the first event of all. */
ts_status ts_merge_cut_runs(ts_merge *merge, const ts_merge_cut *cuts, int64_t batches, ts_error *error);

/* Then, on all threads: finds the first and the last time, checks an earlier import's times, and takes the events of
 * dropped users out of runs->items, along with the items that only they had. */
ts_status ts_merge_survey(ts_merge *merge, ts_error *error);

/* Fills an empty `to` with what the runs have of a batch. Any thread. */
ts_status ts_merge_read(const ts_merge *merge, int64_t batch, ts_pieces *to, ts_error *error);

void ts_merge_free(ts_merge *merge);
