#include "core/tree/topology.h"

#include <inttypes.h>
#include <string.h>

/* The block is these arrays, each with two more elements than there are nodes, and then `widest`. */
enum { PARENT, ROW, FIRST, CHILDREN, LEAVES, FIRST_LEAF, ARRAYS };

static int32_t *array_in(const ts_buffer *block, const ts_tree *tree, int which)
{
    return (int32_t *)block->data + which * (tree->nodes + 2);
}

static ts_status follow_path(const ts_tree *tree, int64_t row, int32_t *parents, int32_t *rows, ts_error *error)
{
    const ts_path path = ts_tree_path(tree, row);
    int64_t above = 0;
    for (int layer = 0; layer < tree->layers; layer++) {
        if (ts_path_at(&path, layer) == TS_PADDING)
            continue;
        const int64_t node = 1 + tree->layer_offset[layer] + ts_path_at(&path, layer);
        if (layer > 0 && ts_path_at(&path, layer - 1) == TS_PADDING)
            return ts_fail(error, "the path of item %" PRId64 " has padding in layer %d, above node %" PRId64,
                           ts_tree_item(tree, row), layer, ts_node_id(tree, node));
        if (parents[node] >= 0 && parents[node] != above)
            return ts_fail(
                error, "node %" PRId64 " has two parents: %" PRId64 ", and %" PRId64 " on the path of item %" PRId64,
                ts_node_id(tree, node), ts_node_id(tree, parents[node]), ts_node_id(tree, above),
                ts_tree_item(tree, row));
        parents[node] = (int32_t)above;
        above = node;
    }
    if (above == 0)
        return TS_OK;
    if (rows[above] >= 0)
        return ts_fail(error, "items %" PRId64 " and %" PRId64 " share the leaf %" PRId64,
                       ts_tree_item(tree, rows[above]), ts_tree_item(tree, row), ts_node_id(tree, above));
    rows[above] = (int32_t)row;
    return TS_OK;
}

/* A parent's number is below its children's, so one pass goes up the tree and the other down. */
void ts_topology_count_leaves(const ts_topology *topology, const ts_tree *tree, int32_t *leaves, int32_t *first_leaf)
{
    for (int64_t node = tree->nodes; node >= 0; node--) {
        leaves[node] = topology->row[node] >= 0 ? leaves[node] : 0;
        for (int64_t at = topology->first[node]; at < topology->first[node + 1]; at++)
            leaves[node] += leaves[topology->children[at]];
    }
    for (int64_t node = 0; node <= tree->nodes; node++) {
        int32_t next = first_leaf[node];
        for (int64_t at = topology->first[node]; at < topology->first[node + 1]; at++) {
            first_leaf[topology->children[at]] = next;
            next += leaves[topology->children[at]];
        }
    }
}

ts_status ts_topology_pack(ts_buffer *block, const ts_tree *tree, ts_error *error)
{
    if (ts_buffer_resize(block, ARRAYS * (tree->nodes + 2) + 1, sizeof(int32_t), error))
        return TS_FAILED;
    int32_t *parents = array_in(block, tree, PARENT);
    int32_t *rows = array_in(block, tree, ROW);
    int32_t *first = array_in(block, tree, FIRST);
    int32_t *children = array_in(block, tree, CHILDREN);
    int32_t *widest = array_in(block, tree, ARRAYS);
    memset(block->data, 0, (size_t)block->size);
    memset(parents, -1, (size_t)(first - parents) * sizeof *parents);
    for (int64_t row = 0; row < tree->items; row++)
        if (follow_path(tree, row, parents, rows, error))
            return TS_FAILED;

    /* A counting sort by parent: first[] is each node's count, then its end, and at last its start. */
    for (int64_t node = 1; node <= tree->nodes; node++)
        if (parents[node] >= 0)
            first[parents[node]]++;
    int32_t end = 0;
    for (int64_t node = 0; node <= tree->nodes + 1; node++) {
        if (first[node] > 0 && rows[node] >= 0)
            return ts_fail(error, "the path of item %" PRId64 " ends at node %" PRId64 ", which has children",
                           ts_tree_item(tree, rows[node]), ts_node_id(tree, node));
        *widest = (int32_t)ts_max(*widest, first[node]);
        first[node] = end += first[node];
    }
    for (int64_t node = tree->nodes; node >= 1; node--)
        if (parents[node] >= 0)
            children[--first[parents[node]]] = (int32_t)node;
    int32_t *leaves = array_in(block, tree, LEAVES);
    for (int64_t node = 1; node <= tree->nodes; node++)
        leaves[node] = rows[node] >= 0;
    const ts_topology topology = ts_topology_view(block, tree);
    ts_topology_count_leaves(&topology, tree, leaves, array_in(block, tree, FIRST_LEAF));
    return TS_OK;
}

ts_topology ts_topology_view(const ts_buffer *block, const ts_tree *tree)
{
    return (ts_topology){.widest = *array_in(block, tree, ARRAYS),
                         .parent = array_in(block, tree, PARENT),
                         .row = array_in(block, tree, ROW),
                         .first = array_in(block, tree, FIRST),
                         .children = array_in(block, tree, CHILDREN),
                         .leaves = array_in(block, tree, LEAVES),
                         .first_leaf = array_in(block, tree, FIRST_LEAF)};
}

static bool own_codes_fit(const ts_topology *topology, const ts_tree *tree, int64_t branch)
{
    if (!tree->codes || tree->codes[0] != 0)
        return false;
    for (int64_t node = 0; node <= tree->nodes; node++) {
        int64_t before = 0;
        for (int64_t i = topology->first[node]; i < topology->first[node + 1]; i++) {
            const int64_t code = tree->codes[topology->children[i]];
            if (code <= before || (code - 1) / branch != tree->codes[node])
                return false;
            before = code;
        }
    }
    return true;
}

ts_status ts_topology_codes(const ts_topology *topology, const ts_tree *tree, int64_t branch, int64_t *codes,
                            ts_error *error)
{
    const bool own = own_codes_fit(topology, tree, branch);
    memset(codes, -1, (size_t)(tree->nodes + 1) * sizeof *codes);
    codes[0] = 0;
    for (int64_t node = 0; node <= tree->nodes; node++) {
        for (int64_t i = 0; i < ts_topology_count(topology, node); i++) {
            const int64_t child = topology->children[topology->first[node] + i];
            codes[child] = own ? tree->codes[child] : ts_size_add(ts_size_multiply(codes[node], branch), 1 + i);
            if (codes[child] == INT64_MAX)
                return ts_fail(error, "node %" PRId64 " is too deep for a 63-bit code with a branching of %" PRId64,
                               ts_node_id(tree, child), branch);
        }
    }
    return TS_OK;
}
