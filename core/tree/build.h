/* Building a balanced tree over a table of items. */
#pragma once

#include "core/tree/item_table.h"
#include "core/tree/shape.h"

typedef enum {
    TS_BY_CATEGORY, /* and by row within one, or without categories */
    TS_BY_KMEANS,
} ts_tree_method;

/* Packs a balanced tree of a checked table into `block`, for ts_tree_view, with weights and codes. If there are
 * vectors, which it consumes, the tree has embeddings and `spread` is filled as by ts_tree_shape_average. */
ts_status ts_tree_build(ts_buffer *block, ts_item_table *table, ts_tree_method method, int64_t branch,
                        double spread[TS_MAX_BALANCED_LAYERS + 1], ts_error *error);
