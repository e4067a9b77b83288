/* The merge of all ranks' sorted runs, cut into batches of which each rank can read its share in any order. */
#pragma once

#include "core/events/merge.h"
#include "io/log/cuts.h"

/* Starts zeroed. */
typedef struct {
    ts_runs *runs;     /* this rank's */
    ts_time_unit unit; /* no coarser than any run's */
    int width;         /* of the widest of their values */
    bool timed;
    ts_id_list users; /* of this rank's runs, until they are joined on the root */

    bool drops_users;
    int64_t kept_users, events;
    ts_buffer user_ids, offsets; /* of those that are kept; other ranks need the ids only if some are dropped */
    int64_t first_time, last_time;

    /* If set, the kept users are numbered 1, 2, ... as they are read, and an item gets the int32 at its id. */
    bool renumbers_users;
    ts_buffer item_numbers;

    ts_cuts cuts;
} ts_merge;

/* Lists the users of a rank's runs. */
ts_status ts_merge_open(ts_merge *merge, ts_runs *runs, ts_error *error);

/* Given all ranks' users, keeps those with `fewest` to `most` events. */
ts_status ts_merge_keep_users(ts_merge *merge, int64_t fewest, int64_t most, ts_error *error);

/* As ts_cuts_find. */
ts_status ts_merge_cut_runs(ts_merge *merge, const ts_cut *cuts, int64_t batches, ts_reducer ranks, ts_error *error);

/* Then, on all threads of a rank: finds its first and last time, checks an earlier import's times, and takes the events
 * of dropped users out of the counts of runs->items. */
ts_status ts_merge_survey(ts_merge *merge, ts_error *error);

/* Fills an empty `to` with what this rank has of a batch. Any thread. */
ts_status ts_merge_read(const ts_merge *merge, int64_t batch, ts_pieces *to, ts_error *error);

void ts_merge_free(ts_merge *merge);
