/* Balanced k-means, from the root of a tree down. */
#pragma once

#include "core/tree/shape.h"

/* Reorders `vectors`, [shape->items, dim] and finite, so that each node's places hold a tight cluster, and reorders
 * `rows` with them. Nothing is random: the order depends on the vectors and the shape alone, whatever the threads. */
ts_status ts_kmeans_order(const ts_tree_shape *shape, float *vectors, int64_t dim, int64_t *rows, ts_error *error);
