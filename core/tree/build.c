#include "core/tree/build.h"

#include "core/tree/kmeans.h"
#include "core/tree/tree.h"

#include <stdlib.h>
#include <string.h>

/* Starts zeroed. */
typedef struct {
    ts_tree_shape shape;
    ts_buffer rows; /* int64: the item at each place */
    ts_buffer embeddings, weights, codes, ids, travel;
} builder;

static int compare_categories(const void *a, const void *b, void *context)
{
    const int64_t *categories = context;
    const int64_t left = *(const int64_t *)a;
    const int64_t right = *(const int64_t *)b;
    if (categories[left] != categories[right])
        return categories[left] < categories[right] ? -1 : 1;
    return (left > right) - (left < right);
}

static ts_status list_rows(builder *tree, const ts_item_table *table, ts_tree_method method, ts_error *error)
{
    if (ts_buffer_resize(&tree->rows, table->items, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *rows = tree->rows.data;
    for (int64_t row = 0; row < table->items; row++)
        rows[row] = row;
    if (method == TS_BY_CATEGORY && table->categories.data)
        qsort_r(rows, (size_t)table->items, sizeof *rows, compare_categories, table->categories.data);
    return TS_OK;
}

/* The items' vectors are clustered where they will stay, in the leaves' rows of the embeddings. */
static ts_status embed(builder *tree, ts_item_table *table, const ts_build_options *options, double *spread,
                       ts_error *error)
{
    const int64_t dim = table->dim;
    if (dim == 0)
        return TS_OK;
    if (ts_buffer_resize(&tree->embeddings, tree->shape.nodes, dim * (int64_t)sizeof(float), error))
        return TS_FAILED;
    float *leaves = (float *)tree->embeddings.data + tree->shape.inner * dim;
    const float *vectors = table->vectors.data;
    int64_t *rows = tree->rows.data;
    for (int64_t place = 0; place < table->items; place++)
        memcpy(leaves + place * dim, vectors + rows[place] * dim, (size_t)dim * sizeof *leaves);
    ts_buffer_free(&table->vectors);
    if (options->method == TS_BY_KMEANS && ts_kmeans_order(&tree->shape, leaves, dim, rows, options->isa, error))
        return TS_FAILED;
    return ts_tree_shape_average(&tree->shape, tree->embeddings.data, dim, spread, error);
}

static ts_status pack(ts_buffer *block, builder *tree, const ts_item_table *table, ts_error *error)
{
    const ts_tree_shape *shape = &tree->shape;
    int64_t widest = 0, narrowest = INT64_MAX;
    for (int layer = 0; layer < shape->layers; layer++) {
        widest = ts_max(widest, shape->branch[layer]);
        narrowest = ts_min(narrowest, shape->branch[layer]);
    }
    const bool heap = widest == narrowest;
    if (ts_buffer_resize(&tree->weights, shape->nodes, sizeof(double), error) ||
        (heap && ts_buffer_resize(&tree->codes, shape->nodes, sizeof(int64_t), error)) ||
        ts_buffer_resize(&tree->ids, shape->nodes, sizeof(int32_t), error) ||
        ts_buffer_resize(&tree->travel, shape->items * shape->layers, sizeof(int32_t), error))
        return TS_FAILED;
    const int64_t *rows = tree->rows.data;
    const double *counts = table->counts.data;
    double *weights = tree->weights.data;
    int32_t *ids = tree->ids.data;
    int64_t layer_offset[TS_MAX_BALANCED_LAYERS + 1];
    for (int64_t place = 0; place < shape->items; place++)
        weights[shape->inner + place] = counts ? counts[rows[place]] : 1;
    for (int32_t node = 0; node < shape->nodes; node++)
        ids[node] = node;
    for (int layer = 0; layer <= shape->layers; layer++)
        layer_offset[layer] = shape->first[layer + 1] - 1;
    ts_tree_shape_add_up(shape, weights);
    if (heap)
        ts_tree_shape_codes(shape, tree->codes.data);
    ts_tree_shape_paths(shape, rows, tree->travel.data);

    const ts_tree_arrays arrays = {
        .layers = shape->layers,
        .items = shape->items,
        .layer_offset = layer_offset,
        .layer = {ids + 1, shape->nodes - 1, sizeof *ids},
        .travel = {tree->travel.data, shape->items * shape->layers, sizeof(int32_t)},
        .item_ids = table->ids.data,
        .branch = widest,
        .weights = weights,
        .codes = tree->codes.data,
        .embeddings = tree->embeddings.data,
        .dim = table->dim,
    };
    return ts_tree_pack(block, &arrays, error);
}

ts_status ts_tree_build(ts_buffer *block, ts_item_table *table, const ts_build_options *options,
                        double spread[TS_MAX_BALANCED_LAYERS + 1], ts_error *error)
{
    builder tree = {0};
    const bool failed = ts_tree_shape_init(&tree.shape, table->items, options->branching, error) ||
                        list_rows(&tree, table, options->method, error) ||
                        embed(&tree, table, options, spread, error) || pack(block, &tree, table, error);
    ts_tree_shape_free(&tree.shape);
    ts_buffer_free(&tree.rows);
    ts_buffer_free(&tree.embeddings);
    ts_buffer_free(&tree.weights);
    ts_buffer_free(&tree.codes);
    ts_buffer_free(&tree.ids);
    ts_buffer_free(&tree.travel);
    return failed ? TS_FAILED : TS_OK;
}
