/* Reading a tree in any format. */
#pragma once

#include "io/array/ids.h"
#include "io/tree/pack.h"

/* Reads "FILE", "FILE:/path" or a folder, in whichever format it is. */
ts_status ts_tree_read(ts_buffer *block, ts_inputs *inputs, const char *input, int parts, ts_error *error);

/* Opens the ids of the items of a tree that has been read. Paddle's and XDL's files do not say how they are numbered.
 */
ts_status ts_tree_ids_open(ts_ids *ids, ts_inputs *inputs, const char *input, ts_error *error);

/* Whether an input is a folder or a .pb tree, for a command that takes other things than trees too. */
bool ts_is_exported_tree(const char *input);
