#include "io/tree/paddle_write.h"

#include "io/array/npy.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LAYERS, TRAVEL, INFO, ITEM_IDS, NODE_IDS, EMBEDDINGS, MEMBERS };

static const char *const member_names[MEMBERS] = {
    [LAYERS] = "layer_list.txt", [TRAVEL] = "travel_list.npy", [INFO] = "tree_info.npy",
    [ITEM_IDS] = "item_ids.npy", [NODE_IDS] = "node_ids.npy",  [EMBEDDINGS] = "tree_emb.npy",
};

enum { INFO_ITEM, INFO_LAYER, INFO_PARENT, INFO_CHILDREN };

typedef struct {
    const ts_tree *tree;
    const ts_topology *topology;
} tree_source;

/* Fills a zeroed row of a table. */
typedef void row_filler(tree_source source, int64_t row, int64_t *values);

bool ts_is_paddle_member(const char *path, const char *name)
{
    (void)path;
    bool found = false;
    for (int member = 0; member < MEMBERS; member++)
        found |= strcmp(name, member_names[member]) == 0;
    return found;
}

bool ts_tree_is_dense(const ts_tree *tree)
{
    for (int layer = 0; layer < tree->layers; layer++)
        if (tree->first_id[layer] != 1 + tree->layer_offset[layer])
            return false;
    return tree->root_id == 0;
}

static void travel_row(tree_source source, int64_t row, int64_t *values)
{
    const ts_tree *tree = source.tree;
    for (int layer = 0; layer < tree->layers; layer++) {
        const int32_t place = ts_tree_place(tree, row, layer);
        values[layer] = place == TS_PADDING ? 0 : 1 + tree->layer_offset[layer] + place;
    }
}

static void info_row(tree_source source, int64_t node, int64_t *values)
{
    const ts_topology *topology = source.topology;
    values[INFO_ITEM] = ts_max(topology->row[node], 0);
    while (node > source.tree->layer_offset[values[INFO_LAYER]])
        values[INFO_LAYER]++;
    values[INFO_PARENT] = ts_max(topology->parent[node], 0);
    for (int64_t i = 0; i < ts_topology_count(topology, node); i++)
        values[INFO_CHILDREN + i] = topology->children[topology->first[node] + i];
}

static void item_row(tree_source source, int64_t row, int64_t *values)
{
    *values = ts_tree_item(source.tree, row);
}

static void node_row(tree_source source, int64_t node, int64_t *values)
{
    *values = ts_node_id(source.tree, node);
}

/* A `width` of 0 makes a 1-D array. */
static ts_status write_table(ts_atomic_file *file, tree_source source, row_filler *fill, int64_t rows, int64_t width,
                             ts_error *error)
{
    const int64_t columns = ts_max(width, 1);
    const int64_t row_bytes = ts_size_multiply(columns, sizeof(int64_t));
    const int64_t step = ts_divide_up(TS_MIB, row_bytes);
    if (ts_atomic_file_check_room(file, ts_size_multiply(rows, row_bytes), error) ||
        ts_npy_write_header(file, TS_INT64, width ? 2 : 1, (const int64_t[]){rows, width}, error))
        return TS_FAILED;
    int64_t *values = ts_allocate(step, row_bytes, error);
    ts_status status = values ? TS_OK : TS_FAILED;
    for (int64_t first = 0; status == TS_OK && first < rows; first += step) {
        const int64_t count = ts_min(step, rows - first);
        memset(values, 0, (size_t)(count * row_bytes));
        for (int64_t i = 0; i < count; i++)
            fill(source, first + i, values + i * columns);
        status = ts_atomic_file_write(file, values, count * row_bytes, error);
    }
    free(values);
    return status;
}

static ts_status write_layers(ts_atomic_file *file, const ts_tree *tree, ts_error *error)
{
    char text[64 * 1024];
    int size = 0;
    for (int layer = 0; layer < tree->layers; layer++) {
        const int64_t last = tree->layer_offset[layer + 1];
        for (int64_t node = tree->layer_offset[layer] + 1; node <= last; node++) {
            size += snprintf(text + size, 32, "%" PRId64 "%c", node, node == last ? '\n' : ',');
            if (size + 32 <= (int)sizeof text)
                continue;
            if (ts_atomic_file_write(file, text, size, error))
                return TS_FAILED;
            size = 0;
        }
    }
    return ts_atomic_file_write(file, text, size, error);
}

static ts_status write_member(ts_atomic_file *file, int member, tree_source source, ts_error *error)
{
    const ts_tree *tree = source.tree;
    const int64_t nodes = tree->nodes + 1;
    switch (member) {
    case LAYERS:
        return write_layers(file, tree, error);
    case TRAVEL:
        return write_table(file, source, travel_row, tree->items, tree->layers, error);
    case INFO:
        return write_table(file, source, info_row, nodes,
                           ts_size_add(INFO_CHILDREN, ts_topology_width(source.topology, tree)), error);
    case ITEM_IDS:
        return write_table(file, source, item_row, tree->items, 0, error);
    case NODE_IDS:
        return write_table(file, source, node_row, nodes, 0, error);
    default:
        if (ts_npy_write_header(file, TS_FLOAT32, 2, (const int64_t[]){nodes, tree->dim}, error))
            return TS_FAILED;
        return ts_atomic_file_write(file, tree->embeddings, nodes * tree->dim * (int64_t)sizeof(float), error);
    }
}

ts_status ts_tree_write_paddle(const ts_atomic_file *folder, const ts_tree *tree, const ts_topology *topology,
                               ts_error *error)
{
    for (int member = 0; member < MEMBERS; member++) {
        if ((member == NODE_IDS && ts_tree_is_dense(tree)) || (member == EMBEDDINGS && !tree->embeddings))
            continue;
        ts_atomic_file file = {0};
        const bool failed = ts_atomic_file_open_member(&file, folder, member_names[member], error) ||
                            write_member(&file, member, (tree_source){tree, topology}, error) ||
                            ts_atomic_file_commit(&file, 1, error);
        ts_atomic_file_close(&file);
        if (failed)
            return TS_FAILED;
    }
    return TS_OK;
}
