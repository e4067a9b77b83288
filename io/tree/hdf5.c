#include "io/tree/hdf5.h"

#include "io/hdf5/attribute.h"

#include <inttypes.h>

/* A dataset that is read whole. */
typedef struct {
    ts_array array;
    ts_buffer values;
} loaded_dataset;

enum { LAYER, OFFSET, WEIGHTS, CODES, EMBEDDINGS, DATASETS };

typedef struct {
    loaded_dataset datasets[DATASETS];
    ts_list travel, item_ids;
} tree_file;

bool ts_is_tree(const ts_node *node)
{
    /* One dataset may be missing, so that the reader can name it. */
    const bool offsets = ts_node_has(node, "layer_offset") || ts_node_has(node, "layer_offset_lod");
    return ts_node_has(node, "travel") + ts_node_has(node, "layer") + offsets >= 2;
}

bool ts_is_samples(const ts_node *node)
{
    return ts_node_has(node, "out") && ts_node_has(node, "column_layer");
}

/* Paddle keeps `layer` as a column, so any shape is taken as flat. */
static ts_status load_integers(loaded_dataset *to, const ts_node *node, const char *path, bool narrow, ts_error *error)
{
    if (ts_array_open_integers(&to->array, node, path, -1, error))
        return TS_FAILED;
    return ts_array_load(&to->array, narrow ? ts_type_working(to->array.type) : TS_INT64, &to->values, error);
}

/* Loads an optional dataset with a row for each of `nodes` and the root. */
static ts_status load_by_node(loaded_dataset *to, const ts_node *node, const char *path, bool wanted, int rank,
                              ts_type type, int64_t nodes, ts_error *error)
{
    const ts_array *array = &to->array;
    if (!wanted || !ts_node_has(node, path))
        return TS_OK;
    if (ts_array_open(&to->array, node, path, error))
        return TS_FAILED;
    if (!ts_type_is_integer(array->type) && (array->type.kind != TS_FLOAT || type.kind != TS_FLOAT))
        return ts_fail(error, "%s: holds %s values, not %s", array->name, ts_type_name(array->type),
                       type.kind == TS_FLOAT ? "numbers" : "integers");
    if (array->rank != rank || array->shape[0] != nodes + 1 || array->count == 0)
        return ts_fail(error, "%s: must be %d-D with %" PRId64 " rows, for the root and then each node of `layer`",
                       array->name, rank, nodes + 1);
    return ts_array_load(array, type, &to->values, error);
}

static ts_status read_tree(tree_file *file, ts_buffer *block, const ts_node *node, int parts, ts_error *error)
{
    loaded_dataset *datasets = file->datasets;
    const bool old_name = !ts_node_has(node, "layer_offset") && ts_node_has(node, "layer_offset_lod");
    if (load_integers(&datasets[LAYER], node, "layer", true, error) ||
        load_integers(&datasets[OFFSET], node, old_name ? "layer_offset_lod" : "layer_offset", false, error) ||
        ts_list_open_node(&file->travel, node, "travel", error) ||
        (ts_node_has(node, "item_ids") && ts_list_open_node(&file->item_ids, node, "item_ids", error)))
        return TS_FAILED;

    const int64_t nodes = datasets[LAYER].array.count;
    if (load_by_node(&datasets[WEIGHTS], node, "weights", parts & TS_TREE_WEIGHTS, 1, TS_FLOAT64, nodes, error) ||
        load_by_node(&datasets[CODES], node, "codes", parts & TS_TREE_CODES, 1, TS_INT64, nodes, error) ||
        load_by_node(&datasets[EMBEDDINGS], node, "embeddings", parts & TS_TREE_EMBEDDINGS, 2, TS_FLOAT32, nodes,
                     error))
        return TS_FAILED;

    ts_tree_arrays arrays = {
        .layers = datasets[OFFSET].array.count - 1,
        .layer_offset = datasets[OFFSET].values.data,
        .layer = {datasets[LAYER].values.data, nodes, ts_type_working(datasets[LAYER].array.type).width},
        .weights = datasets[WEIGHTS].values.data,
        .codes = datasets[CODES].values.data,
        .embeddings = datasets[EMBEDDINGS].values.data,
        .dim = datasets[EMBEDDINGS].array.shape[1],
        .layer_name = datasets[LAYER].array.name,
        .offset_name = datasets[OFFSET].array.name,
        .weights_name = datasets[WEIGHTS].array.name,
    };
    if (ts_attribute_integer(node, "root_id", &arrays.root_id, error) ||
        ts_attribute_integer(node, "branch", &arrays.branch, error))
        return TS_FAILED;
    return ts_tree_pack_lists(block, arrays, &file->travel, &file->item_ids, error);
}

ts_status ts_tree_read_hdf5(ts_buffer *block, const ts_node *node, int parts, ts_error *error)
{
    tree_file file = {0};
    const ts_status status = read_tree(&file, block, node, parts, error);
    for (int i = 0; i < DATASETS; i++) {
        ts_array_close(&file.datasets[i].array);
        ts_buffer_free(&file.datasets[i].values);
    }
    ts_list_close(&file.travel);
    ts_list_close(&file.item_ids);
    return status;
}

ts_status ts_tree_declare(ts_output *output, const ts_tree *tree, ts_buffer *travel, ts_error *error)
{
    const ts_type id_type = ts_tree_id_type(tree);
    if (ts_buffer_resize(travel, tree->items * tree->layers, id_type.width, error))
        return TS_FAILED;
    ts_tree_travel(tree, (ts_span){0, tree->items}, travel->data, id_type.width);

    ts_output_kind(output, "", "tree");
    ts_output_array(output, &(ts_dataset){"travel", id_type, .rank = 2, .shape = {tree->items, tree->layers}},
                    travel->data);
    ts_output_vector(output, "layer", id_type, tree->nodes, tree->ids.data);
    ts_output_vector(output, "layer_offset", TS_INT64, tree->layers + 1, tree->layer_offset);
    if (tree->item_ids)
        ts_output_vector(output, "item_ids", TS_INT64, tree->items, tree->item_ids);
    if (tree->weights)
        ts_output_vector(output, "weights", TS_FLOAT64, tree->nodes + 1, tree->weights);
    if (tree->codes)
        ts_output_vector(output, "codes", TS_INT64, tree->nodes + 1, tree->codes);
    if (tree->embeddings)
        ts_output_array(output,
                        &(ts_dataset){"embeddings", TS_FLOAT32, .rank = 2, .shape = {tree->nodes + 1, tree->dim}},
                        tree->embeddings);
    ts_output_integer(output, "", "root_id", tree->root_id);
    if (tree->branch > 0)
        ts_output_integer(output, "", "branch", tree->branch);
    return TS_OK;
}
