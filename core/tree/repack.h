/* Packing a changed copy of a tree, whose paths follow from its nodes' parents and its items' leaves. */
#pragma once

#include "core/tree/topology.h"

/* All of a tree but its paths, borrowed from it, for the caller to change. */
ts_tree_arrays ts_tree_arrays_of(const ts_tree *tree);

/* Nodes are given by number, as in ts_topology: `parents` has one for each node, and `leaves` one for each row, which
 * is 0 for an absent item. */
ts_status ts_tree_pack_leaves(ts_buffer *block, ts_tree_arrays arrays, const int32_t *parents, const int32_t *leaves,
                              ts_error *error);

/* Writes the number of each row's leaf, or 0. */
void ts_topology_leaves(const ts_topology *topology, const ts_tree *tree, int32_t *leaves);

/* Given the leaves' weights, gives each node above them the sum of its children's. */
void ts_topology_add_up(const ts_topology *topology, const ts_tree *tree, double *weights);
