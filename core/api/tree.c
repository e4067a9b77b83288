#include "core/api/tree.h"

#include "core/algo/vector.h"
#include "core/base/parallel.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { GRAIN = 1 << 16 };

_Static_assert((int)TS_FETCHED_IDS == TREESLICE_TRAVEL_AT_ONCE, "the header promises it");

ts_status ts_api_tree_adopt(treeslice_tree **tree, ts_buffer *block, const double *spread, ts_error *error)
{
    treeslice_tree *made = *tree = ts_allocate(1, sizeof *made, error);
    if (!made)
        return TS_FAILED;
    ts_buffer_swap(&made->block, block);
    const ts_tree view = made->view = ts_tree_view(&made->block);
    made->not_finite = view.embeddings ? ts_first_not_finite(view.embeddings + view.dim, view.nodes * view.dim) : -1;
    made->has_spread = spread;
    if (spread)
        memcpy(made->spread, spread, (size_t)(made->view.layers + 1) * sizeof *spread);
    return TS_OK;
}

static ts_status check_arrays(const treeslice_tree_arrays *arrays, bool has_travel, ts_error *error)
{
    if (ts_api_check_integers("layer", arrays->layer, error) ||
        ts_api_check_integers(
            "travel",
            (treeslice_integers){arrays->travel.data, has_travel ? arrays->travel.count : 0, arrays->travel.width},
            error) ||
        ts_api_check_range("branch", arrays->branch, 0, INT64_MAX, error) ||
        (arrays->embeddings && ts_api_check_range("the embeddings' length", arrays->dim, 1, INT32_MAX, error)))
        return TS_INVALID;
    if (!arrays->layer_offset)
        return ts_invalid(error, "layer_offset is missing");
    if (arrays->layers > 0 && arrays->travel.count != ts_size_multiply(arrays->items, arrays->layers))
        return ts_fail(error, "travel: must have a row of %" PRId64 " nodes for each item (the root is in no layer)",
                       arrays->layers);
    return TS_OK;
}

typedef struct {
    treeslice_travel_function *read;
    void *context;
} travel_source;

static ts_status fetch_travel(const void *context, ts_span rows, const void **ids, ts_error *error)
{
    const travel_source *source = context;
    *ids = source->read(source->context, rows.first, rows.count);
    if (*ids)
        return TS_OK;
    ts_error_set(error, TS_STOPPED, "travel: reading failed at row %" PRId64, rows.first);
    return TS_STOPPED;
}

treeslice_status treeslice_tree_create(treeslice_tree **tree, const treeslice_tree_arrays *arrays,
                                       treeslice_error *error)
{
    return treeslice_tree_read(tree, arrays, NULL, NULL, error);
}

treeslice_status treeslice_tree_read(treeslice_tree **tree, const treeslice_tree_arrays *arrays,
                                     treeslice_travel_function *read, void *context, treeslice_error *error)
{
    const travel_source source = {read, context};
    const ts_tree_arrays own = {
        .layers = arrays->layers,
        .items = arrays->items,
        .layer_offset = arrays->layer_offset,
        .layer = ts_api_integers(arrays->layer),
        .travel = ts_api_integers(arrays->travel),
        .fetch_travel = read ? fetch_travel : NULL,
        .context = &source,
        .item_ids = arrays->item_ids,
        .root_id = arrays->root_id,
        .branch = arrays->branch,
        .weights = arrays->weights,
        .codes = arrays->codes,
        .embeddings = arrays->embeddings,
        .dim = arrays->dim,
        .offset_name = "layer_offset",
    };
    ts_error cause;
    ts_buffer block = {0};
    *tree = NULL;
    const bool failed = check_arrays(arrays, !read, &cause) || ts_tree_pack(&block, &own, &cause) ||
                        ts_api_tree_adopt(tree, &block, arrays->mean_squared_distance, &cause);
    ts_buffer_free(&block);
    return ts_api_finish(failed, &cause, error);
}

static void free_index(ts_buffer *index)
{
    if (index)
        ts_buffer_free(index);
    free(index);
}

void treeslice_tree_free(treeslice_tree *tree)
{
    if (!tree)
        return;
    for (int i = 0; i < TS_API_INDEXES; i++)
        free_index(tree->indexes[i]);
    ts_buffer_free(&tree->block);
    free(tree);
}

treeslice_tree_arrays treeslice_tree_describe(const treeslice_tree *tree)
{
    const ts_tree *view = &tree->view;
    return (treeslice_tree_arrays){
        .layers = view->layers,
        .items = view->items,
        .layer_offset = view->layer_offset,
        .layer = {view->ids.data, view->nodes, view->ids.width},
        .travel = {NULL, view->items * view->layers, view->ids.width},
        .item_ids = view->item_ids,
        .root_id = view->root_id,
        .branch = view->branch,
        .weights = view->weights,
        .codes = view->codes,
        .embeddings = view->embeddings,
        .dim = view->dim,
        .mean_squared_distance = tree->has_spread ? tree->spread : NULL,
    };
}

void treeslice_tree_travel(const treeslice_tree *tree, void *travel)
{
    ts_tree_travel(&tree->view, (ts_span){0, tree->view.items}, travel, tree->view.ids.width);
}

uint32_t treeslice_tree_fingerprint(const treeslice_tree *tree)
{
    return tree->view.fingerprint;
}

typedef ts_status index_maker(ts_buffer *index, const treeslice_tree *tree, ts_error *error);

/* NULL on failure. */
static const ts_buffer *index_of(const treeslice_tree *tree, ts_api_index which, index_maker *make, ts_error *error)
{
    ts_buffer *_Atomic *slot = &((treeslice_tree *)tree)->indexes[which];
    ts_buffer *known = atomic_load(slot);
    if (known)
        return known;
    ts_buffer *made = ts_allocate(1, sizeof *made, error);
    if (made && !make(made, tree, error) && atomic_compare_exchange_strong(slot, &known, made))
        return made;
    free_index(made);
    return known;
}

static ts_status make_topology(ts_buffer *index, const treeslice_tree *tree, ts_error *error)
{
    return ts_topology_pack(index, &tree->view, error);
}

static ts_status make_node_map(ts_buffer *index, const treeslice_tree *tree, ts_error *error)
{
    return ts_node_map_pack(index, &tree->view, error);
}

static ts_status make_digits(ts_buffer *index, const treeslice_tree *tree, ts_error *error)
{
    ts_topology topology;
    return ts_api_topology(tree, &topology, error) ? TS_FAILED
                                                   : ts_topology_digits(index, &topology, &tree->view, error);
}

ts_status ts_api_topology(const treeslice_tree *tree, ts_topology *topology, ts_error *error)
{
    const ts_buffer *block = index_of(tree, TS_API_TOPOLOGY, make_topology, error);
    if (!block)
        return TS_FAILED;
    *topology = ts_topology_view(block, &tree->view);
    return TS_OK;
}

static ts_status index_nodes(const treeslice_tree *tree, ts_tree_index *index, ts_error *error)
{
    const ts_buffer *nodes = index_of(tree, TS_API_NODE_MAP, make_node_map, error);
    if (!nodes)
        return TS_FAILED;
    index->tree = tree->view;
    index->nodes = ts_node_map_view(nodes, &tree->view);
    return ts_api_topology(tree, &index->topology, error);
}

ts_status ts_api_check_embeddings(const treeslice_tree *tree, ts_error *error)
{
    const ts_tree *view = &tree->view;
    const int64_t bad = tree->not_finite;
    if (!view->embeddings)
        return ts_fail(error, "the tree has no embeddings to score its nodes by");
    if (bad < 0)
        return TS_OK;
    return ts_fail(error, "the embedding of node %" PRId64 " has %s in column %" PRId64,
                   ts_node_id(view, 1 + bad / view->dim), ts_not_finite_name(view->embeddings[view->dim + bad]),
                   bad % view->dim);
}

ts_status ts_api_tree_rows(const ts_tree *tree, const int64_t *items, ts_span span, ts_buffer *rows, ts_error *error)
{
    if (ts_buffer_resize(rows, span.count, sizeof(int32_t), error))
        return TS_FAILED;
    const int64_t missing = ts_tree_rows(tree, items + span.first, span.count, rows->data);
    return missing < 0 ? TS_OK
                       : ts_tree_refuse_item(tree, "items", span.first + missing, items[span.first + missing], error);
}

typedef struct {
    const ts_tree *tree;
    const int64_t *items;
    int64_t *nodes;
    int layer;             /* for map_items */
    const int32_t *digits; /* for map_paths */
} mapping;

static ts_status map_items(void *context, ts_span span, void *buffers, ts_error *error)
{
    ts_buffer *rows = buffers;
    const mapping *job = context;
    if (ts_api_tree_rows(job->tree, job->items, span, rows, error))
        return TS_FAILED;
    ts_tree_map(job->tree, job->layer, rows->data, span.count, job->nodes + span.first);
    return TS_OK;
}

static ts_status map_paths(void *context, ts_span span, void *buffers, ts_error *error)
{
    ts_buffer *rows = buffers;
    const mapping *job = context;
    if (ts_api_tree_rows(job->tree, job->items, span, rows, error))
        return TS_FAILED;
    ts_tree_map_paths(job->tree, job->digits, rows->data, span.count, job->nodes + span.first * job->tree->layers);
    return TS_OK;
}

treeslice_status treeslice_tree_map(const treeslice_tree *tree, const int64_t *items, int64_t count, int64_t layer,
                                    int64_t *nodes, treeslice_error *error)
{
    ts_error cause;
    const bool failed =
        ts_api_check_range("layer", layer, 0, tree->view.layers, &cause) ||
        ts_api_check_range("count", count, 0, INT64_MAX, &cause) ||
        ts_parallel_try(count, GRAIN, map_items,
                        &(mapping){&tree->view, items, nodes, layer ? (int)layer - 1 : TS_LEAF}, &cause);
    return ts_api_finish(failed, &cause, error);
}

treeslice_status treeslice_tree_paths(const treeslice_tree *tree, const int64_t *items, int64_t count, bool digits,
                                      int64_t *paths, treeslice_error *error)
{
    ts_error cause;
    const ts_buffer *table = digits ? index_of(tree, TS_API_DIGITS, make_digits, &cause) : NULL;
    const bool failed =
        (digits && !table) || ts_api_check_range("count", count, 0, INT64_MAX, &cause) ||
        ts_parallel_try(count, GRAIN, map_paths,
                        &(mapping){&tree->view, items, paths, .digits = table ? table->data : NULL}, &cause);
    return ts_api_finish(failed, &cause, error);
}

static ts_status refuse_node(const int64_t *nodes, int64_t entry, ts_error *error)
{
    return ts_fail(error, "nodes: entry %" PRId64 " is %" PRId64 ", which is not a node of the tree", entry,
                   nodes[entry]);
}

static ts_status find_ancestors(const ts_tree_index *index, const int64_t *nodes, int64_t count, int64_t layer,
                                int64_t *ancestors, ts_error *error)
{
    const ts_tree *tree = &index->tree;
    for (int64_t i = 0; i < count; i++) {
        int64_t number = 1 + ts_id_map_find(&index->nodes, nodes[i]);
        if (number == 0 && nodes[i] != 0 && nodes[i] != tree->root_id)
            return refuse_node(nodes, i, error);
        while (number > tree->layer_offset[layer])
            number = index->topology.parent[number];
        ancestors[i] = number > tree->layer_offset[layer - 1] ? ts_node_id(tree, number) : 0;
    }
    return TS_OK;
}

treeslice_status treeslice_tree_ancestors(const treeslice_tree *tree, const int64_t *nodes, int64_t count,
                                          int64_t layer, int64_t *ancestors, treeslice_error *error)
{
    ts_error cause;
    ts_tree_index index;
    const bool failed = ts_api_check_range("layer", layer, 1, tree->view.layers, &cause) ||
                        index_nodes(tree, &index, &cause) ||
                        find_ancestors(&index, nodes, count, layer, ancestors, &cause);
    return ts_api_finish(failed, &cause, error);
}

treeslice_status treeslice_tree_children_width(const treeslice_tree *tree, int64_t *width, treeslice_error *error)
{
    ts_error cause;
    ts_topology topology;
    const bool failed = ts_api_topology(tree, &topology, &cause);
    *width = failed ? 0 : ts_topology_width(&topology, &tree->view);
    return ts_api_finish(failed, &cause, error);
}

treeslice_status treeslice_tree_children(const treeslice_tree *tree, const int64_t *nodes, int64_t count,
                                         int64_t *children, treeslice_error *error)
{
    ts_error cause;
    ts_tree_index index;
    ts_buffer leaf_mask = {0};
    bool failed = index_nodes(tree, &index, &cause) ||
                  ts_buffer_resize(&leaf_mask, count, ts_topology_width(&index.topology, &tree->view), &cause);
    const int64_t missing = failed ? -1 : ts_tree_children(&index, nodes, count, children, leaf_mask.data);
    failed = failed || (missing >= 0 && refuse_node(nodes, missing, &cause));
    ts_buffer_free(&leaf_mask);
    return ts_api_finish(failed, &cause, error);
}
