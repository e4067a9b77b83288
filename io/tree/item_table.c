#include "io/tree/item_table.h"

#include "core/algo/vector.h"
#include "core/tree/queries.h"
#include "io/array/matrix.h"
#include "io/array/npy.h"
#include "io/ragged/events.h"
#include "io/text/numbers.h"
#include "io/tree/hdf5.h"
#include "io/tree/tree_file.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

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

static ts_status add_line(ts_item_table *table, const ts_text *text, ts_error *error)
{
    if (text->count < 2)
        return ts_fail(error, "%s: line %" PRId64 " has one field, but needs an id and then a vector", text->name,
                       text->line);
    if (table->items == 0)
        table->dim = text->count - 1;
    const int64_t dim = table->dim;
    if (text->count - 1 != dim)
        return ts_fail(
            error, "%s: line %" PRId64 " has %" PRId64 " values after its id, but the lines before have %" PRId64 "%s",
            text->name, text->line, text->count - 1, dim, text->count - 1 < dim ? "; an empty field is no value" : "");
    int64_t id;
    if (ts_text_integer(text, 0, &id, error) || ts_buffer_append(&table->ids, &id, sizeof id, error) ||
        ts_buffer_resize(&table->vectors, (table->items + 1) * dim, sizeof(float), error))
        return TS_FAILED;
    float *vector = (float *)table->vectors.data + table->items++ * dim;
    for (int64_t i = 0; i < dim; i++) {
        double value;
        if (ts_text_real(text, i + 1, &value, error))
            return TS_FAILED;
        vector[i] = (float)value;
        if (!isfinite(vector[i]))
            return ts_fail(error, "%s: line %" PRId64 " has %s in field %" PRId64, text->name, text->line,
                           ts_not_finite_name(vector[i]), i + 2);
    }
    return TS_OK;
}

/* Whether the one line read so far is a header of numbers, judging by the line below it: word2vec's count and length of
 * the vectors, or the 0,1,2,... that pandas gives to columns without names. */
static bool follows_numeric_header(const ts_item_table *table, const ts_text *text)
{
    const float *first = table->vectors.data;
    const int64_t dim = text->count - 1;
    if (table->dim == 1 && dim > 1 && first[0] == (float)dim)
        return true;
    bool numbered = *(const int64_t *)table->ids.data == 0;
    for (int64_t i = 0; i < table->dim; i++)
        numbered &= first[i] == (float)(i + 1);
    if (dim == table->dim + 1)
        return numbered;
    /* As long as a line of data, it could be item 0, unless the data is spelled with decimals. */
    for (int64_t i = 1; i <= dim; i++)
        numbered &= strpbrk(ts_text_field(text, i), ".,eE") != NULL;
    return numbered && dim == table->dim && dim > 1;
}

/* Whether the ids count from 0 and every vector starts with a changing whole number, unlike what follows it. */
static bool has_row_numbers(const ts_item_table *table)
{
    const int64_t *ids = table->ids.data;
    const float *vector = table->vectors.data;
    bool fractions = false;
    for (int64_t row = 0; row < table->items; row++, vector += table->dim) {
        if (ids[row] != row || vector[0] != floorf(vector[0]) || (row > 0 && vector[0] == vector[-table->dim]))
            return false;
        for (int64_t i = 1; i < table->dim; i++)
            fractions |= vector[i] != floorf(vector[i]);
    }
    return fractions && table->items > 1;
}

static ts_status read_text(ts_item_table *table, ts_inputs *inputs, const char *file, ts_error *error)
{
    ts_text text = {0};
    ts_status status = ts_text_open(&text, inputs, file, error);
    bool has_header = text.headings > 0;
    for (int64_t line = 0; status == TS_OK && text.count > 0; line++) {
        if (line == 1 && follows_numeric_header(table, &text)) {
            has_header = true;
            table->items = table->ids.size = 0;
        }
        status = add_line(table, &text, error) ? TS_FAILED : ts_text_next(&text, error);
    }
    ts_text_close(&text);
    if (status == TS_OK && has_header && has_row_numbers(table))
        return ts_fail(error,
                       "%s: its first column seems to number the rows, and its second to hold the ids; remove the "
                       "first, or remove the header if it does hold the ids",
                       file);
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
    ts_list list = {0};
    bool failed = ts_matrix_open(&matrix, inputs, input, error) || load_matrix(&matrix, &table->vectors, error);
    table->items = matrix.rows;
    table->dim = matrix.columns;
    if (!failed && ids)
        failed = ts_list_open(&list, inputs, ids, error) || load_ids(table, &list, error);
    ts_list_close(&list);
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
        const int32_t *path = ts_tree_path(tree, row);
        const int layer = ts_leaf_layer(tree, row);
        if (path[layer] == TS_PADDING)
            continue;
        const int64_t leaf = 1 + tree->layer_offset[layer] + path[layer];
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
