/* The numberings and names of the items and users that lod and a ragged slice copy. */
#pragma once

#include "core/slice/selection.h"
#include "io/array/array.h"
#include "io/array/ids.h"

/* Starts zeroed. */
typedef struct {
    ts_ids items, users;
    ts_buffer user_ids; /* of the output's sequences, if users have names */
} ts_copied_ids;

/* Takes in the next input, or refuses one that numbers its ids differently from those before it. */
ts_status ts_copied_ids_add(ts_copied_ids *ids, const ts_node *node, ts_error *error);

/* Lists the users of the next input that is copied, after all have been added. `selected` may be NULL for all. */
ts_status ts_copied_ids_list_users(ts_copied_ids *ids, const ts_array *user_ids, const ts_axis *selected,
                                   ts_error *error);

ts_status ts_copied_ids_declare(ts_copied_ids *ids, bool has_users, ts_output *output, ts_error *error);

void ts_copied_ids_close(ts_copied_ids *ids);
