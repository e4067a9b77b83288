/* Events in a file: each user's items in time order, as one ragged level, with a list of the users and the items. */
#pragma once

#include "core/text/datetime.h"
#include "io/hdf5/find.h"
#include "io/ragged/ragged.h"

/* Starts zeroed, and must not move once it is open. An array that the file lacks has a NULL `storage`. */
typedef struct {
    ts_ragged ragged;         /* a sequence of item ids for each user */
    ts_array times;           /* [events] */
    ts_time_unit time_unit;   /* seconds, unless `times` names another */
    ts_array user_ids;        /* [users] */
    ts_array item_ids;        /* [items] */
    ts_array item_categories; /* [items] */
    ts_array item_counts;     /* [items] */
} ts_events;

/* Whether a node is a ragged tensor with `user_ids` or `item_ids`. */
bool ts_is_events(const ts_node *node);

/* Opens events, or any ragged tensor of integers with one level, and checks its arrays' types and lengths. */
ts_status ts_events_open(ts_events *events, const ts_node *node, ts_error *error);

/* Finds the object that `input` names and `fits` accepts (ts_is_events or ts_is_ragged), and opens it. */
ts_status ts_events_open_input(ts_events *events, ts_inputs *inputs, const char *input, ts_node_predicate *fits,
                               ts_error *error);

/* Whether a node holds events, or training examples, which list the items too but count no held-out event. */
bool ts_lists_items(const ts_node *node);

/* Finds such an object, and opens only its three lists of the items. `ragged.name` is its name. */
ts_status ts_events_open_items(ts_events *events, ts_inputs *inputs, const char *input, ts_error *error);

void ts_events_close(ts_events *events);

/* Whether a node holds training examples (`history` and `target`) or test users (`history` and `truth`). */
bool ts_is_examples(const ts_node *node);
