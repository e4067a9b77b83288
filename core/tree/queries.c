#include "core/tree/queries.h"

#include <string.h>

int ts_leaf_layer(const ts_tree *tree, int64_t row)
{
    int layer = tree->layers - 1;
    while (layer > 0 && ts_tree_place(tree, row, layer) == TS_PADDING)
        layer--;
    return layer;
}

void ts_tree_map(const ts_tree *tree, int layer, const int32_t *rows, int64_t count, int64_t *nodes)
{
    const ts_path_table *paths = &tree->paths;
    const int last = layer == TS_LEAF ? 0 : ts_table_of_layer(paths->layers, paths->links, layer);
    const int64_t column = (layer == TS_LEAF ? tree->layers - 1 : layer) - ts_table_layers(paths, last).first;
    for (int64_t i = 0; i < count; i++) {
        for (int table = 0; table <= last; table++) {
            const int64_t ahead = ts_min(i + ts_path_lead(table, last), count - 1);
            ts_prefetch(ts_path_row(paths, table, rows[ahead]) + (table == last ? column : 0));
        }
        const int64_t row = rows[i];
        const int wanted = layer == TS_LEAF ? ts_leaf_layer(tree, row) : layer;
        nodes[i] = ts_tree_id(tree, wanted, ts_tree_place(tree, row, wanted));
    }
}

void ts_tree_map_paths(const ts_tree *tree, const int32_t *digits, const int32_t *rows, int64_t count, int64_t *values)
{
    ts_prefetch_first_paths(&tree->paths, rows, count);
    for (int64_t i = 0; i < count; i++, values += tree->layers) {
        ts_prefetch_paths_after(&tree->paths, rows, count, (ts_span){i, 1});
        const ts_path path = ts_tree_path(tree, rows[i]);
        for (int layer = 0; layer < tree->layers; layer++) {
            const int32_t place = ts_path_at(&path, layer);
            values[layer] = !digits               ? ts_tree_id(tree, layer, place)
                            : place == TS_PADDING ? -1
                                                  : digits[1 + tree->layer_offset[layer] + place];
        }
    }
}

ts_status ts_topology_digits(ts_buffer *digits, const ts_topology *topology, const ts_tree *tree, ts_error *error)
{
    if (ts_buffer_resize(digits, tree->nodes + 1, sizeof(int32_t), error))
        return TS_FAILED;
    int32_t *digit = memset(digits->data, 0, (size_t)digits->size);
    for (int64_t node = 0; node <= tree->nodes; node++)
        for (int32_t i = 0; i < ts_topology_count(topology, node); i++)
            digit[topology->children[topology->first[node] + i]] = i;
    return TS_OK;
}

/* The block is the plan, and then its slots. */
ts_status ts_node_map_pack(ts_buffer *block, const ts_tree *tree, ts_error *error)
{
    const ts_id_map_plan plan = ts_id_map_choose(tree->ids);
    if (ts_buffer_resize(block, (int64_t)sizeof plan + plan.slots * (int64_t)sizeof(int32_t), 1, error))
        return TS_FAILED;
    ts_id_map_plan *stored = block->data;
    *stored = plan;
    ts_id_map_fill(plan, tree->ids, (int32_t *)(stored + 1));
    return TS_OK;
}

ts_id_map ts_node_map_view(const ts_buffer *block, const ts_tree *tree)
{
    const ts_id_map_plan *plan = block->data;
    return (ts_id_map){*plan, tree->ids, (const int32_t *)(plan + 1)};
}

int64_t ts_tree_children(const ts_tree_index *index, const int64_t *nodes, int64_t count, int64_t *children,
                         uint8_t *leaf_mask)
{
    const ts_tree *tree = &index->tree;
    const ts_topology *topology = &index->topology;
    const int64_t width = ts_topology_width(topology, tree);
    for (int64_t i = 0; i < count; i++, children += width, leaf_mask += width) {
        memset(children, 0, (size_t)width * sizeof *children);
        memset(leaf_mask, 0, (size_t)width);
        const int64_t node = 1 + ts_id_map_find(&index->nodes, nodes[i]);
        if (node == 0 && nodes[i] != tree->root_id) {
            if (nodes[i] != 0)
                return i;
            continue;
        }
        for (int64_t k = 0; k < ts_topology_count(topology, node); k++) {
            const int64_t child = topology->children[topology->first[node] + k];
            children[k] = ts_node_id(tree, child);
            leaf_mask[k] = topology->row[child] >= 0;
        }
    }
    return -1;
}
