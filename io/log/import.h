/* A log on its way to a file of events: the ids that it inherits, their numbering, and the datasets that list them. */
#pragma once

#include "core/algo/numbering.h"
#include "io/log/read.h"
#include "io/output/output.h"

/* Starts zeroed. */
typedef struct {
    ts_log log;
    ts_log_rows category_rows; /* from a file of categories */
    bool has_category_file;
    ts_sequences sequences;
    ts_buffer names[TS_TIME]; /* for text ids, a `const char *` for each user, item and category of the output */
    ts_numbering numberings[TS_TIME];

    ts_item_list earlier; /* the items of an earlier import, if its ids are reused */
    bool earlier_has_categories;
    ts_buffer earlier_slots;
} ts_import;

/* Takes over the items, the categories and the users' numbers of an earlier import. Before the logs are read. */
ts_status ts_import_reuse_ids(ts_import *import, ts_inputs *inputs, const char *input, ts_error *error);

/* Turns the log's rows, at least one, into sequences, and keeps the users with `fewest` to `most` events. */
ts_status ts_import_group(ts_import *import, int64_t fewest, int64_t most, ts_error *error);

/* Declares the lists of users and items, with their names and numberings. */
void ts_import_declare_ids(ts_import *import, ts_output *output);

/* Declares a whole file of events. */
void ts_import_declare_events(ts_import *import, ts_output *output);

void ts_import_free(ts_import *import);
