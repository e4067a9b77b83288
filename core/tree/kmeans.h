/* Balanced k-means, from the root of a tree down. */
#pragma once

#include "core/base/isa.h"
#include "core/tree/shape.h"

/* Reorders `vectors`, [shape->items, dim] and finite, so that each node's places hold a tight cluster, and reorders
 * `rows` with them. The order depends on the vectors and the shape alone, whatever the threads and instruction set. */
ts_status ts_kmeans_order(const ts_tree_shape *shape, float *vectors, int64_t dim, int64_t *rows, ts_isa isa,
                          ts_error *error);
