/* Splitting the events of a file. The rows' offsets and users are held whole meanwhile, and the events stream. */
#pragma once

#include "core/events/split.h"
#include "io/ragged/events.h"

/* Plans the split. If the events have `item_ids`, `item_counts` gets the training events of each, as int64. */
ts_status ts_events_split(const ts_events *events, ts_split_rule rule, ts_split *split, ts_buffer *item_counts,
                          ts_error *error);
