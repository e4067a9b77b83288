/* Logs on their way to a file of events: their rows become sorted runs, their text ids are numbered, and the merge of
 * the runs gets its lists of users and items. */
#pragma once

#include "core/algo/numbering.h"
#include "io/log/merge.h"
#include "io/log/read.h"
#include "io/ragged/events.h"

/* Starts zeroed, and must not move. */
typedef struct {
    ts_log log;
    ts_log_rows category_rows; /* from a file of categories */
    bool has_category_file;
    ts_run_file unsorted;          /* rows that wait for their text ids to be numbered */
    ts_buffer row_counts;          /* an int64 for each lot of those */
    ts_buffer rank_codes[TS_TIME]; /* on the root: the codes of the other ranks' names, each rank's after their count */
    ts_runs runs;
    ts_merge merge;
    ts_buffer user_ids;       /* if the users are numbered afresh */
    ts_buffer names[TS_TIME]; /* for text ids, a `const char *` for each user, item and category of the output */
    ts_numbering numberings[TS_TIME];

    bool keeps_numbers; /* they go on from an earlier import's */
    ts_events merged;   /* earlier events that are the first run */
    ts_id_list earlier; /* the items of an earlier import, if no others are allowed */
    bool earlier_has_categories;
    ts_buffer earlier_slots;
} ts_import;

/* Has the rows that are read from now on spilled whenever sorting more of them would take over `memory` bytes. */
void ts_import_begin(ts_import *import, ts_inputs *inputs, int64_t memory);

/* Numbers the text ids that have no number. */
ts_status ts_import_number(ts_import *import, ts_error *error);

/* Then sorts the rows that are in no run yet. */
ts_status ts_import_sort(ts_import *import, ts_error *error);

/* Once import->merge is surveyed: settles the items' categories, and the names and numbers of all that is left. */
ts_status ts_import_list_ids(ts_import *import, ts_error *error);

/* The ids that the kept users have in the output. */
static inline const int64_t *ts_import_user_ids(const ts_import *import)
{
    return import->merge.renumbers_users ? import->user_ids.data : import->merge.user_ids.data;
}

/* Declares the lists of users and items, with their names and numberings. */
void ts_import_declare_ids(ts_import *import, ts_output *output);

/* The dataset that holds a role's text ids. */
static inline const char *ts_names_path(ts_role role)
{
    static const char *const paths[TS_TIME] = {"user_names", "item_names", "category_names"};
    return paths[role];
}

/* Leaves it zeroed. */
void ts_import_free(ts_import *import);
