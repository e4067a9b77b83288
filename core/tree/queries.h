/* Looking up an item's leaf or ancestor, and a node's children. */
#pragma once

#include "core/tree/topology.h"

enum { TS_LEAF = -1 };

/* The layer of a row's leaf: the last in which its path is not padding, or 0 if there is none. */
int ts_leaf_layer(const ts_tree *tree, int64_t row);

/* Writes the id of each row's node in `layer`, which may be TS_LEAF, or 0 where its path has padding. */
void ts_tree_map(const ts_tree *tree, int layer, const int32_t *rows, int64_t count, int64_t *nodes);

/* Writes a row of tree->layers numbers for each row: its nodes' ids, or 0 for padding. With `digits` from
 * ts_topology_digits they are those of the nodes instead, or -1 for padding. */
void ts_tree_map_paths(const ts_tree *tree, const int32_t *digits, const int32_t *rows, int64_t count, int64_t *values);

/* Fills `digits` with an int32 for each node's number: how many siblings come before it. */
ts_status ts_topology_digits(ts_buffer *digits, const ts_topology *topology, const ts_tree *tree, ts_error *error);

/* A flat block for finding a tree's nodes by id, and a borrowed view of it. */
ts_status ts_node_map_pack(ts_buffer *block, const ts_tree *tree, ts_error *error);
ts_id_map ts_node_map_view(const ts_buffer *block, const ts_tree *tree);

typedef struct {
    ts_tree tree;
    ts_topology topology;
    ts_id_map nodes;
} ts_tree_index;

/* Writes a row of ts_topology_width children's ids, padded with 0, and of marks on those that are leaves, for each
 * node. Node 0 is padding unless it is the root. Returns the index of the first node that the tree lacks, or -1. */
int64_t ts_tree_children(const ts_tree_index *index, const int64_t *nodes, int64_t count, int64_t *children,
                         uint8_t *leaf_mask);
