/* Reading Paddle's and XDL's .pb trees. */
#pragma once

#include "io/tree/pack.h"

/* Whether a file starts with a record of either dialect. */
bool ts_is_pb(const char *file);

/* Reads either dialect; `parts` is as in pack.h. Layers are in code order and items in id order. Embeddings
 * are kept if every node has one. */
ts_status ts_tree_read_pb(ts_buffer *block, ts_inputs *inputs, const char *file, int parts, ts_error *error);
