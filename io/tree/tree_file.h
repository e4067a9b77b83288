/* Reading a tree in any format. */
#pragma once

#include "io/tree/pack.h"

/* Reads "FILE", "FILE:/path" or a folder, in whichever format it is. */
ts_status ts_tree_read(ts_buffer *block, ts_inputs *inputs, const char *input, int parts, ts_error *error);

/* Whether an input is a folder or is named *.pb, for a command that takes other things than trees too. */
bool ts_is_exported_tree(const char *input);
