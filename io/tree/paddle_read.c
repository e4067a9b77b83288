#include "io/tree/paddle_read.h"

#include "io/array/npy.h"
#include "io/text/lines.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    ts_lines lines;
    ts_buffer layer, offsets;
    ts_list travel, item_ids;
    ts_array table;
    ts_buffer by_id, embeddings;
} paddle_tree;

static ts_status read_layers(paddle_tree *tree, ts_inputs *inputs, const char *file, ts_error *error)
{
    int64_t nodes = 0;
    if (ts_lines_open(&tree->lines, inputs, file, error) || ts_lines_skip_headings(&tree->lines, error) ||
        ts_buffer_append(&tree->offsets, &nodes, sizeof nodes, error))
        return TS_FAILED;
    while (tree->lines.count > 0) {
        if (ts_lines_integers(&tree->lines, 0, true, &tree->layer, error))
            return TS_FAILED;
        nodes = tree->layer.size / (int64_t)sizeof(int64_t);
        if (ts_buffer_append(&tree->offsets, &nodes, sizeof nodes, error) || ts_lines_next(&tree->lines, error))
            return TS_FAILED;
    }
    return TS_OK;
}

/* Paddle's table has a row for each node id, but a ts_tree has them in layer order. */
static ts_status read_embeddings(paddle_tree *tree, ts_inputs *inputs, const char *file, ts_tree_arrays *arrays,
                                 ts_error *error)
{
    ts_npy npy;
    if (ts_npy_open(&npy, &tree->table, inputs, file, error))
        return TS_FAILED;
    if (npy.rank != 2 || npy.count == 0 || npy.type.kind == TS_COMPLEX)
        return ts_fail(error, "%s: must be 2-D, with a row of real numbers for each node id", file);
    const int64_t row_bytes = npy.shape[1] * TS_FLOAT32.width;
    if (ts_npy_load(&npy, &tree->table, TS_FLOAT32, &tree->by_id, error) ||
        ts_buffer_resize(&tree->embeddings, ts_min(arrays->layer.count + 1, npy.shape[0]), row_bytes, error))
        return TS_FAILED;
    if (arrays->layer.count >= npy.shape[0])
        return ts_fail(error, "%s: has %" PRId64 " rows, but the tree has %" PRId64 " nodes with its root", file,
                       npy.shape[0], arrays->layer.count + 1);
    for (int64_t i = 0; i <= arrays->layer.count; i++) {
        const int64_t id = i == 0 ? 0 : ts_integers_at(arrays->layer, i - 1);
        if (id < 0 || id >= npy.shape[0])
            return ts_fail(error, "%s: has %" PRId64 " rows, so none for node %" PRId64, file, npy.shape[0], id);
        memcpy((char *)tree->embeddings.data + i * row_bytes, (char *)tree->by_id.data + id * row_bytes,
               (size_t)row_bytes);
    }
    ts_buffer_free(&tree->by_id);
    arrays->embeddings = tree->embeddings.data;
    arrays->dim = npy.shape[1];
    return TS_OK;
}

static ts_status read_tree(paddle_tree *tree, ts_buffer *block, ts_inputs *inputs, const ts_paddle_files *files,
                           ts_error *error)
{
    if (read_layers(tree, inputs, files->layers, error) || ts_list_open(&tree->travel, inputs, files->travel, error) ||
        (files->item_ids && ts_list_open(&tree->item_ids, inputs, files->item_ids, error)))
        return TS_FAILED;
    ts_tree_arrays arrays = {
        .layers = tree->offsets.size / 8 - 1,
        .layer_offset = tree->offsets.data,
        .layer = {tree->layer.data, tree->layer.size / 8, 8},
        .layer_name = files->layers,
    };
    if (files->embeddings && read_embeddings(tree, inputs, files->embeddings, &arrays, error))
        return TS_FAILED;
    return ts_tree_pack_lists(block, arrays, &tree->travel, &tree->item_ids, error);
}

ts_status ts_tree_read_paddle(ts_buffer *block, ts_inputs *inputs, const ts_paddle_files *files, ts_error *error)
{
    paddle_tree tree = {0};
    const ts_status status = read_tree(&tree, block, inputs, files, error);
    ts_lines_close(&tree.lines);
    ts_buffer_free(&tree.layer);
    ts_buffer_free(&tree.offsets);
    ts_list_close(&tree.travel);
    ts_list_close(&tree.item_ids);
    ts_array_close(&tree.table);
    ts_buffer_free(&tree.by_id);
    ts_buffer_free(&tree.embeddings);
    return status;
}

/* Builds the file's path in `path` and returns it, or NULL if there is no such file. */
static const char *find(char path[PATH_MAX], const char *folder, const char *name)
{
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    return snprintf(path, PATH_MAX, "%s%s%s", folder, slash, name) < PATH_MAX && access(path, F_OK) == 0 ? path : NULL;
}

ts_status ts_tree_read_folder(ts_buffer *block, ts_inputs *inputs, const char *folder, int parts, ts_error *error)
{
    char layers[PATH_MAX], travel[PATH_MAX], item_ids[PATH_MAX], embeddings[PATH_MAX];
    ts_paddle_files files = {
        .layers = find(layers, folder, "layer_list.txt"),
        .travel = find(travel, folder, "travel_list.npy"),
        .item_ids = find(item_ids, folder, "item_ids.npy"),
        .embeddings = parts & TS_TREE_EMBEDDINGS ? find(embeddings, folder, "tree_emb.npy") : NULL,
    };
    if (!files.travel)
        files.travel = find(travel, folder, "travel_list.txt");
    if (!files.layers || !files.travel)
        return ts_fail(error, "%s: has no %s; " TS_PARAM(layers) " and " TS_PARAM(travel) " name such files one by one",
                       folder, files.layers ? "travel_list.npy or travel_list.txt" : "layer_list.txt");
    return ts_tree_read_paddle(block, inputs, &files, error);
}
