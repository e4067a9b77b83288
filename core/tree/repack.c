#include "core/tree/repack.h"

#include <string.h>

ts_tree_arrays ts_tree_arrays_of(const ts_tree *tree)
{
    return (ts_tree_arrays){.layers = tree->layers,
                            .items = tree->items,
                            .layer_offset = tree->layer_offset,
                            .layer = tree->ids,
                            .item_ids = tree->item_ids,
                            .root_id = tree->root_id,
                            .branch = tree->branch,
                            .weights = tree->weights,
                            .codes = tree->codes,
                            .embeddings = tree->embeddings,
                            .dim = tree->dim};
}

typedef struct {
    const ts_tree_arrays *arrays;
    const int32_t *parents, *leaves;
} linked_tree;

/* A layer at a time, so that the rows' cache misses overlap. The first column holds the node reached so far. */
static ts_status climb(const void *context, ts_span rows, void *to, ts_error *error)
{
    (void)error;
    int64_t *ids = to;
    const linked_tree *tree = context;
    const int64_t layers = tree->arrays->layers;
    for (int64_t i = 0; i < rows.count; i++)
        ids[i * layers] = tree->leaves[rows.first + i];
    for (int64_t layer = layers - 1; layer >= 0; layer--) {
        for (int64_t *path = ids; path < ids + rows.count * layers; path += layers) {
            const int64_t node = path[0];
            const bool here = node > tree->arrays->layer_offset[layer];
            path[0] = here ? tree->parents[node] : node;
            path[layer] = here ? ts_integers_at(tree->arrays->layer, node - 1) : 0;
        }
    }
    return TS_OK;
}

ts_status ts_tree_pack_leaves(ts_buffer *block, ts_tree_arrays arrays, const int32_t *parents, const int32_t *leaves,
                              ts_error *error)
{
    const linked_tree tree = {&arrays, parents, leaves};
    arrays.travel.width = sizeof(int64_t);
    arrays.read_travel = climb;
    arrays.context = &tree;
    return ts_tree_pack(block, &arrays, error);
}

void ts_topology_leaves(const ts_topology *topology, const ts_tree *tree, int32_t *leaves)
{
    memset(leaves, 0, (size_t)tree->items * sizeof *leaves);
    for (int64_t node = 1; node <= tree->nodes; node++)
        if (topology->row[node] >= 0)
            leaves[topology->row[node]] = (int32_t)node;
}

void ts_topology_add_up(const ts_topology *topology, const ts_tree *tree, double *weights)
{
    for (int64_t node = tree->nodes; node >= 0; node--) {
        if (ts_topology_count(topology, node) > 0)
            weights[node] = 0;
        for (int64_t at = topology->first[node]; at < topology->first[node + 1]; at++)
            weights[node] += weights[topology->children[at]];
    }
}
