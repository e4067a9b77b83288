/* Trees in treeslice's own HDF5 layout. */
#pragma once

#include "io/output/output.h"
#include "io/tree/pack.h"

/* Whether a node is a tree; whether it is the samples that were drawn from one. */
bool ts_is_tree(const ts_node *node);
bool ts_is_samples(const ts_node *node);

ts_status ts_tree_read_hdf5(ts_buffer *block, const ts_node *node, int parts, ts_error *error);

/* Declares a whole tree as the output's object. `travel` gets its paths as node ids; it and the tree's block are
 * borrowed until the job's close step. */
ts_status ts_tree_declare(ts_output *output, const ts_tree *tree, ts_buffer *travel, ts_error *error);
