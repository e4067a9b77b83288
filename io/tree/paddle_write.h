/* Writing a tree as the folder of arrays that Paddle's tdm_sampler and tdm_child take. Paddle numbers nodes densely in
 * layer order and items by row, so item_ids.npy gives each row's item and, if the nodes had other ids, node_ids.npy
 * gives those. */
#pragma once

#include "core/tree/topology.h"
#include "io/fs/atomic_file.h"

/* Whether a file has the name of one that is written. */
ts_member_predicate ts_is_paddle_member;

/* Whether the tree's ids are already Paddle's. */
bool ts_tree_is_dense(const ts_tree *tree);

ts_status ts_tree_write_paddle(const ts_atomic_file *folder, const ts_tree *tree, const ts_topology *topology,
                               ts_error *error);
