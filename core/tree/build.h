/* Building a balanced tree over a table of items. */
#pragma once

#include "core/base/isa.h"
#include "core/tree/item_table.h"
#include "core/tree/shape.h"

typedef enum {
    TS_BY_CATEGORY, /* and by row within one, or without categories */
    TS_BY_KMEANS,
} ts_tree_method;

typedef struct {
    ts_tree_method method;
    ts_branching branching;
    ts_isa isa;
} ts_build_options;

/* Packs a balanced tree of a checked table into `block`, for ts_tree_view, with weights and, if all its layers
 * branch alike, codes. If there are
 * vectors, which it consumes, the tree has embeddings and `spread` is filled as by ts_tree_shape_average. */
ts_status ts_tree_build(ts_buffer *block, ts_item_table *table, const ts_build_options *options,
                        double spread[TS_MAX_BALANCED_LAYERS + 1], ts_error *error);
