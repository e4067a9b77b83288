#include "io/tree/item_table.h"

#include "core/text/id_column.h"
#include "core/tree/queries.h"
#include "io/array/matrix.h"
#include "io/array/npy.h"
#include "io/ragged/events.h"
#include "io/text/names.h"
#include "io/text/vectors.h"
#include "io/tree/hdf5.h"
#include "io/tree/tree_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static ts_status load_if_present(const ts_array *array, ts_type type, ts_buffer *to, ts_error *error)
{
    return array->storage ? ts_array_load(array, type, to, error) : TS_OK;
}

ts_status ts_item_table_read_events(ts_item_table *table, ts_inputs *inputs, const char *input, ts_error *error)
{
    ts_events events = {0};
    const ts_status status = ts_events_open_items(&events, inputs, input, error);
    memcpy(table->name, events.ragged.name, sizeof table->name);
    table->items = events.item_ids.count;
    const bool failed = status || ts_array_load(&events.item_ids, TS_INT64, &table->ids, error) ||
                        load_if_present(&events.item_categories, TS_INT64, &table->categories, error) ||
                        load_if_present(&events.item_counts, TS_FLOAT64, &table->counts, error) ||
                        ts_item_table_check(table, error);
    ts_events_close(&events);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status load_ids(ts_item_table *table, const ts_list *list, ts_error *error)
{
    if (list->count != table->items)
        return ts_fail(error, "%s: has %" PRId64 " ids, but %s has %" PRId64 " rows", list->name, list->count,
                       table->name, table->items);
    return ts_list_load_ids(list, &table->ids, error);
}

static ts_status read_text(ts_item_table *table, ts_inputs *inputs, const char *file, ts_error *error)
{
    ts_text_vectors read = {0};
    const ts_status status = ts_text_vectors_read(&read, inputs, file, error);
    table->items = read.count;
    table->dim = read.dim;
    table->ids = read.ids;
    table->vectors = read.values;
    table->names = read.names;
    table->from_text = true;
    table->quoted = read.quoted;
    return status;
}

/* Takes a name for each row, and sets `taken`, if the file has just so many and they are text. */
static ts_status take_names(ts_item_table *table, const ts_name_list *list, bool *taken, ts_error *error)
{
    const bool heading = list->has_heading && list->count == table->items + 1;
    const char *texts = (const char *)list->text.data + (heading ? strlen(list->text.data) + 1 : 0);
    ts_id_census census = {0};
    const char *text = texts;
    for (int64_t i = heading; i < ts_min(list->count, INT32_MAX); i++, text += strlen(text) + 1)
        ts_id_census_add(&census, ts_field_of(text));
    *taken = ts_id_census_is_text(&census) && list->count - heading == table->items && list->has_heading == heading;
    if (!*taken)
        return TS_OK;
    if (ts_buffer_resize(&table->ids, table->items, sizeof(int64_t), error) ||
        ts_number_texts(&table->names, texts, table->items, table->ids.data, error))
        return ts_error_at(error, "%s", list->file);
    return TS_OK;
}

/* A list of numbers or, failing that, a file of names. */
static ts_status read_ids(ts_item_table *table, ts_inputs *inputs, const char *input, ts_error *error)
{
    ts_list list = {0};
    ts_name_list names = {0};
    ts_error ignored;
    struct stat found;
    ts_status status = ts_list_open(&list, inputs, input, error) ? error->status : load_ids(table, &list, error);
    bool taken = false;
    if (status && stat(input, &found) == 0 && S_ISREG(found.st_mode) &&
        !ts_name_list_read(&names, inputs, input, &ignored) && names.count > 0 &&
        take_names(table, &names, &taken, error) == TS_OK && taken)
        status = TS_OK;
    ts_name_list_free(&names);
    ts_list_close(&list);
    return status;
}

static ts_status load_matrix(ts_matrix *matrix, ts_buffer *to, ts_error *error)
{
    if (matrix->columns == 0)
        return ts_fail(error, "%s: is empty: its vectors have no columns", matrix->array.name);
    return ts_matrix_load(matrix, TS_FLOAT32, to, error);
}

static ts_status read_matrix(ts_item_table *table, ts_inputs *inputs, const char *input, const char *ids,
                             ts_error *error)
{
    ts_matrix matrix = {0};
    bool failed = ts_matrix_open(&matrix, inputs, input, error) || load_matrix(&matrix, &table->vectors, error);
    table->items = matrix.rows;
    table->dim = matrix.columns;
    if (!failed && ids)
        failed = read_ids(table, inputs, ids, error);
    ts_matrix_close(&matrix);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status read_dataset(ts_item_table *table, const ts_node *node, const char *ids, ts_error *error)
{
    char parent[TS_MAX_NAME];
    const char *path = ts_node_path(node);
    snprintf(parent, sizeof parent, "%.*s", (int)(strrchr(path, '/') - path) + 1, path);
    ts_node group = {0};
    ts_list sibling = {0};
    bool failed = read_matrix(table, node->inputs, node->name, ids, error) || ts_node_open(&group, node, parent, error);
    if (!failed && !ids && ts_node_has(&group, "item_ids"))
        failed = ts_list_open_node(&sibling, &group, "item_ids", error) || load_ids(table, &sibling, error);
    ts_list_close(&sibling);
    ts_node_close(&group);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status take_leaves(ts_item_table *table, const ts_tree *tree, ts_error *error)
{
    if (!tree->embeddings)
        return ts_fail(error, "%s: is a tree without embeddings", table->name);
    table->dim = tree->dim;
    for (int64_t row = 0; row < tree->items; row++) {
        const int layer = ts_leaf_layer(tree, row);
        const int32_t place = ts_tree_place(tree, row, layer);
        if (place == TS_PADDING)
            continue;
        const int64_t leaf = 1 + tree->layer_offset[layer] + place;
        const int64_t id = ts_tree_item(tree, row);
        const double count = tree->weights ? tree->weights[leaf] : 1;
        if (ts_buffer_append(&table->ids, &id, sizeof id, error) ||
            ts_buffer_append(&table->counts, &count, sizeof count, error) ||
            ts_buffer_append(&table->vectors, tree->embeddings + leaf * tree->dim, tree->dim * (int64_t)sizeof(float),
                             error))
            return TS_FAILED;
        table->items++;
    }
    return TS_OK;
}

static ts_status read_leaves(ts_item_table *table, ts_inputs *inputs, const char *input, ts_error *error)
{
    ts_buffer block = {0};
    ts_status status = ts_tree_read(&block, inputs, input, TS_TREE_WEIGHTS | TS_TREE_EMBEDDINGS, error);
    if (status == TS_OK) {
        const ts_tree tree = ts_tree_view(&block);
        status = take_leaves(table, &tree, error);
    }
    ts_buffer_free(&block);
    return status;
}

static ts_status refuse_ids(const char *input, ts_error *error)
{
    return ts_invalid(error, TS_PARAM(ids) " is for a matrix in HDF5 or .npy, but %s has ids of its own", input);
}

static bool holds_vectors(const ts_node *node)
{
    return ts_is_matrix(node) || ts_is_tree(node);
}

static ts_status read_hdf5(ts_item_table *table, ts_inputs *inputs, const char *input, const char *ids, ts_error *error)
{
    ts_node node = {0};
    ts_status status = ts_node_find(&node, inputs, input, holds_vectors, "a 2-D dataset of floats, or a tree", error);
    memcpy(table->name, node.name, sizeof node.name);
    if (status == TS_OK && ts_node_is_dataset(&node))
        status = read_dataset(table, &node, ids, error);
    else if (status == TS_OK)
        status = ids ? refuse_ids(input, error) : read_leaves(table, inputs, node.name, error);
    ts_node_close(&node);
    return status;
}

ts_status ts_item_table_read_vectors(ts_item_table *table, ts_inputs *inputs, const char *input, const char *ids,
                                     ts_error *error)
{
    ts_status status;
    snprintf(table->name, sizeof table->name, "%s", input);
    if (ts_is_exported_tree(input))
        status = ids ? refuse_ids(input, error) : read_leaves(table, inputs, input, error);
    else if (ts_input_means_hdf5(input))
        status = read_hdf5(table, inputs, input, ids, error);
    else if (ts_is_npy(input))
        status = read_matrix(table, inputs, input, ids, error);
    else
        status = ids ? refuse_ids(input, error) : read_text(table, inputs, input, error);
    return status ? status : ts_item_table_check(table, error);
}

ts_status ts_node_embeddings_read(ts_buffer *to, const ts_tree *tree, ts_inputs *inputs, const char *input,
                                  ts_error *error)
{
    ts_matrix matrix = {0};
    ts_status status = ts_matrix_open(&matrix, inputs, input, error);
    if (status == TS_OK && matrix.rows != tree->nodes + 1)
        status = ts_fail(error, "%s: has %" PRId64 " rows, but the tree has %" PRId64 " nodes, counting its root",
                         matrix.array.name, matrix.rows, tree->nodes + 1);
    if (status == TS_OK)
        status = load_matrix(&matrix, to, error);
    ts_matrix_close(&matrix);
    return status;
}

void ts_node_embeddings_attach(ts_tree *tree, const ts_buffer *embeddings)
{
    if (embeddings->size == 0)
        return;
    tree->embeddings = embeddings->data;
    tree->dim = embeddings->size / (int64_t)sizeof(float) / (tree->nodes + 1);
}
