/* What the readers of trees share. Each checks its tree and packs it into a block for ts_tree_view. */
#pragma once

#include "core/tree/tree.h"
#include "io/array/list.h"

/* The optional parts to load, if the file has them. */
enum { TS_TREE_WEIGHTS = 1, TS_TREE_CODES = 2, TS_TREE_EMBEDDINGS = 4, TS_TREE_EVERYTHING = 7 };

/* Packs `arrays` with the paths of `travel` and, if it is open, the ids of `item_ids`. */
ts_status ts_tree_pack_lists(ts_buffer *block, ts_tree_arrays arrays, const ts_list *travel, const ts_list *item_ids,
                             ts_error *error);
