#include "core/tree/insert.h"

#include "core/algo/vector.h"
#include "core/tree/placement.h"
#include "core/tree/repack.h"

#include <inttypes.h>

/* Starts zeroed, but for what it borrows. */
typedef struct {
    const ts_tree *tree;
    const ts_topology *topology;
    const ts_item_table *items;
    ts_insertion *result;
    int64_t known;      /* items that are both in the tree and in the table */
    bool vectors_match; /* the table's vectors are in the space of the leaves' embeddings */

    ts_buffer sources, added, room; /* as in ts_placement */
    ts_buffer leaves, item_ids;     /* by row, of the new tree */
    ts_buffer parents, ids, weights, codes, embeddings, sizes;
} inserter;

void ts_insertion_free(ts_insertion *insertion)
{
    ts_buffer_free(&insertion->block);
    ts_buffer_free(&insertion->start_rows);
    *insertion = (ts_insertion){0};
}

/* Copies a row for the root and each old node, and makes room for the new ones. Does nothing without `old`. */
static ts_status extend(const inserter *self, ts_buffer *to, const void *old, int64_t row_bytes, ts_error *error)
{
    if (!old)
        return TS_OK;
    if (ts_buffer_resize(to, 1 + self->tree->nodes + self->result->added, row_bytes, error))
        return TS_FAILED;
    memcpy(to->data, old, (size_t)((1 + self->tree->nodes) * row_bytes));
    return TS_OK;
}

/* Equal but for what writing them as text or as float16 loses. */
static bool nearly_equal(const float *a, const float *b, int64_t dim)
{
    return ts_squared_distance(a, b, dim) <= 1e-4F * ts_dot(a, a, dim);
}

/* Row numbers would otherwise be added as items, and the old items be placed by the vectors of others. */
static ts_status check_ids(const inserter *self, ts_error *error)
{
    const ts_tree *tree = self->tree;
    for (int64_t row = 0; !self->items->ids.data && row < tree->items; row++) {
        const int64_t id = ts_tree_item(tree, row);
        if (id < 0 || id >= tree->items)
            return ts_fail(error,
                           "%s: has no item ids, and the tree's items, such as %" PRId64
                           ", are not row numbers; name the rows with " TS_PARAM(ids),
                           self->items->name, id);
    }
    return TS_OK;
}

/* Tells the old items from the new, and sorts the new by id. */
static ts_status sort_items(inserter *self, ts_error *error)
{
    const ts_tree *tree = self->tree;
    const ts_item_table *items = self->items;
    if (ts_buffer_resize(&self->sources, tree->items, sizeof(int32_t), error) ||
        ts_buffer_resize(&self->leaves, tree->items + items->items, sizeof(int32_t), error) ||
        ts_buffer_resize(&self->added, 2 * items->items, sizeof(ts_pair), error))
        return TS_FAILED;
    int32_t *sources = memset(self->sources.data, -1, (size_t)self->sources.size), *leaves = self->leaves.data;
    ts_pair *added = self->added.data;
    ts_topology_leaves(self->topology, tree, leaves);
    self->vectors_match = tree->embeddings && items->dim == tree->dim;
    for (int64_t source = 0; source < items->items; source++) {
        const int64_t id = ts_item_table_id(items, source), row = ts_tree_row(tree, id);
        if (row < 0 || leaves[row] == 0) {
            added[self->result->added++] = (ts_pair){id, source};
            continue;
        }
        sources[row] = (int32_t)source;
        self->known++;
        self->vectors_match =
            self->vectors_match && nearly_equal(tree->embeddings + leaves[row] * tree->dim,
                                                (const float *)items->vectors.data + source * tree->dim, tree->dim);
    }
    if (tree->nodes + self->result->added > INT32_MAX)
        return ts_fail(error, "%s: its new items would give the tree more than %d nodes", items->name, INT32_MAX);
    return ts_radix_sort(added, added + items->items, self->result->added, error);
}

static ts_status find_room(inserter *self, int64_t max_children, ts_error *error)
{
    const ts_topology *topology = self->topology;
    const int layers = self->tree->layers;
    const int64_t inner = ts_last_layer_start(self->tree), added = self->result->added;
    const int64_t first_parent = layers > 1 ? 1 + self->tree->layer_offset[layers - 2] : 0;
    if (ts_buffer_resize(&self->room, inner, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *room = memset(self->room.data, 0, (size_t)self->room.size), parents = 0;
    for (int64_t node = first_parent; node < inner; node++)
        parents += ts_topology_count(topology, node) > 0;
    if (parents == 0)
        return ts_fail(error, "the tree's last layer is on no item's path, so no item can join it");
    const int64_t leaves = topology->first[inner] - topology->first[first_parent] + added;
    const int64_t most = max_children ? ts_min(max_children, INT32_MAX) : ts_divide_up(2 * leaves, parents);
    for (int64_t node = inner - 1; node >= 0; node--) {
        if (node >= first_parent && ts_topology_count(topology, node) > 0)
            room[node] = ts_max(most - ts_topology_count(topology, node), 0);
        if (topology->parent[node] >= 0)
            room[topology->parent[node]] += room[node];
    }
    if (room[0] < added)
        return ts_fail(error,
                       "%s: has %" PRId64
                       " new items, but with " TS_PARAM(max_children) " %" PRId64 " the tree has room for %" PRId64,
                       self->items->name, added, most, room[0]);
    return TS_OK;
}

static ts_status refuse_vectors(const inserter *self, ts_error *error)
{
    const ts_tree *tree = self->tree;
    ts_error_set(error, TS_FAILED, "%s: has vectors for only %" PRId64 " of the tree's %d items, and ",
                 self->items->name, self->known, self->topology->leaves[0]);
    if (!tree->embeddings)
        ts_error_append(error, "the tree has no embeddings");
    else if (tree->dim != self->items->dim)
        ts_error_append(error, "they have %" PRId64 " columns where its embeddings have %" PRId64, self->items->dim,
                        tree->dim);
    else
        ts_error_append(error, "they differ from their leaves' embeddings");
    return ts_error_append(error, ", so new items cannot be compared with old ones; give the old items' vectors too%s",
                           self->items->ids.data ? "" : ", or name the rows with " TS_PARAM(ids));
}

static ts_status check_vectors(const inserter *self, ts_error *error)
{
    const ts_tree *tree = self->tree;
    if (self->items->dim == 0)
        return ts_invalid(error, "%s: has no vectors", self->items->name);
    if (!self->vectors_match)
        return 2 * self->known < self->topology->leaves[0] ? refuse_vectors(self, error) : TS_OK;
    const int64_t bad = ts_first_not_finite(tree->embeddings, (1 + tree->nodes) * tree->dim);
    if (bad >= 0)
        return ts_fail(error, "the tree's embedding of node %" PRId64 " is not finite",
                       ts_node_id(tree, bad / tree->dim));
    return TS_OK;
}

static ts_status place(inserter *self, const ts_insert_options *options, ts_error *error)
{
    ts_insertion *result = self->result;
    if ((options->method == TS_BY_KMEANS && check_vectors(self, error)) ||
        find_room(self, options->max_children, error) ||
        ts_buffer_resize(&result->start_rows, result->added, sizeof(int64_t), error))
        return error->status;
    const ts_placement placement = {self->tree,       self->topology, self->items,     self->sources.data,
                                    self->added.data, result->added,  self->room.data, result->start_rows.data};
    return options->method == TS_BY_KMEANS ? ts_place_by_vector(&placement, self->vectors_match, error)
                                           : ts_place_by_category(&placement, &result->unrelated, error);
}

/* Gives the new leaves their parents and ids, and the new items their rows. An absent item has one already. */
static ts_status add_leaves(inserter *self, ts_tree_arrays *arrays, ts_error *error)
{
    const ts_tree *tree = self->tree;
    const int64_t count = self->result->added, *siblings = self->result->start_rows.data;
    if (extend(self, &self->parents, self->topology->parent, sizeof(int32_t), error) ||
        ts_buffer_resize(&self->ids, tree->nodes + count, sizeof(int64_t), error) ||
        ts_buffer_resize(&self->item_ids, tree->items + count, sizeof(int64_t), error))
        return TS_FAILED;
    int32_t *parents = self->parents.data, *leaves = self->leaves.data;
    int64_t *ids = self->ids.data, *item_ids = self->item_ids.data, highest = tree->root_id;
    for (int64_t i = 0; i < tree->nodes; i++)
        highest = ts_max(highest, ids[i] = ts_integers_at(tree->ids, i));
    if (highest > INT64_MAX - count)
        return ts_fail(error, "the tree has node %" PRId64 ", which leaves too few ids for new leaves", highest);
    for (int64_t row = 0; row < tree->items; row++)
        item_ids[row] = ts_tree_item(tree, row);

    const ts_pair *added = self->added.data;
    bool ids_are_rows = !tree->item_ids;
    for (int64_t i = 0; i < count; i++) {
        const int64_t leaf = 1 + tree->nodes + i, old_row = ts_tree_row(tree, added[i].key);
        const int64_t row = old_row >= 0 ? old_row : arrays->items++;
        parents[leaf] = parents[siblings[i]];
        ids[leaf - 1] = highest + 1 + i;
        leaves[row] = (int32_t)leaf;
        item_ids[row] = added[i].key;
        ids_are_rows &= added[i].key == row;
    }
    arrays->layer = (ts_integers){ids, tree->nodes + count, sizeof *ids};
    arrays->item_ids = ids_are_rows ? NULL : item_ids;
    return TS_OK;
}

static ts_status add_weights(inserter *self, bool reweight, ts_error *error)
{
    const ts_tree *tree = self->tree;
    const double *counts = self->items->counts.data;
    if (reweight && (!counts || !tree->weights))
        return counts ? ts_fail(error, "the tree has no weights for " TS_PARAM(reweight) " to change")
                      : ts_fail(error, "%s: has no counts for " TS_PARAM(reweight), self->items->name);
    if (extend(self, &self->weights, tree->weights, sizeof(double), error))
        return TS_FAILED;
    double *weights = self->weights.data;
    const int32_t *sources = self->sources.data, *leaves = self->leaves.data, *parents = self->parents.data;
    const ts_pair *added = self->added.data;
    if (reweight) {
        for (int64_t row = 0; row < tree->items; row++)
            if (sources[row] >= 0)
                weights[leaves[row]] = counts[sources[row]];
        ts_topology_add_up(self->topology, tree, weights);
    }
    for (int64_t i = 0; weights && i < self->result->added; i++) {
        const int64_t leaf = 1 + tree->nodes + i;
        weights[leaf] = counts ? counts[added[i].value] : 1;
        for (int64_t node = parents[leaf]; node >= 0; node = parents[node])
            weights[node] += weights[leaf];
    }
    return TS_OK;
}

static ts_status add_embeddings(inserter *self, ts_error *error)
{
    const ts_tree *tree = self->tree;
    const int64_t row_bytes = tree->dim * (int64_t)sizeof(float), *siblings = self->result->start_rows.data;
    const ts_pair *added = self->added.data;
    if (extend(self, &self->embeddings, tree->embeddings, row_bytes, error))
        return TS_FAILED;
    for (int64_t i = 0; tree->embeddings && i < self->result->added; i++)
        memcpy((float *)self->embeddings.data + (1 + tree->nodes + i) * tree->dim,
               self->vectors_match ? (const float *)self->items->vectors.data + added[i].value * tree->dim
                                   : tree->embeddings + siblings[i] * tree->dim,
               (size_t)row_bytes);
    return TS_OK;
}

/* A new leaf's code follows its last sibling's. If one does not fit the heap, the tree has no codes any more. */
static ts_status add_codes(inserter *self, ts_error *error)
{
    const ts_tree *tree = self->tree;
    const ts_topology *topology = self->topology;
    const int32_t *parents = self->parents.data;
    if (extend(self, &self->codes, tree->codes, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *last = self->room.data; /* which is no longer needed: by parent, the highest code of a child */
    for (int64_t leaf = 1 + tree->nodes; tree->codes && leaf <= tree->nodes + self->result->added; leaf++) {
        const int64_t parent = parents[leaf];
        last[parent] = 0;
        for (int64_t at = topology->first[parent]; at < topology->first[parent + 1]; at++)
            last[parent] = ts_max(last[parent], tree->codes[topology->children[at]]);
    }
    for (int64_t leaf = 1 + tree->nodes; self->codes.data && leaf <= tree->nodes + self->result->added; leaf++) {
        const int64_t parent = parents[leaf];
        if (tree->branch > 0 && last[parent] < INT64_MAX && last[parent] / tree->branch == tree->codes[parent])
            ((int64_t *)self->codes.data)[leaf] = ++last[parent];
        else
            ts_buffer_free(&self->codes);
    }
    return TS_OK;
}

/* In a balanced layer, no node has more items than the mean, rounded up. */
static ts_status measure_drift(inserter *self, ts_error *error)
{
    const ts_tree *tree = self->tree;
    ts_insertion *result = self->result;
    if (extend(self, &self->sizes, self->topology->leaves, sizeof(int32_t), error))
        return TS_FAILED;
    const int32_t *parents = self->parents.data;
    int32_t *sizes = self->sizes.data;
    for (int64_t leaf = 1 + tree->nodes; leaf <= tree->nodes + result->added; leaf++)
        for (int64_t node = parents[leaf]; node >= 0; node = parents[node])
            sizes[node]++;
    result->most_children = sizes[0];
    for (int layer = 0; layer < tree->layers - 1; layer++) {
        const int64_t balanced = ts_divide_up(sizes[0], ts_tree_layer_size(tree, layer));
        int64_t excess = 0;
        result->most_children = 0;
        for (int64_t node = 1 + tree->layer_offset[layer]; node <= tree->layer_offset[layer + 1]; node++) {
            excess += ts_max(sizes[node] - balanced, 0);
            result->most_children = ts_max(result->most_children, sizes[node]);
        }
        const double share = (double)excess / sizes[0];
        result->drift = share > result->drift ? share : result->drift;
    }
    return TS_OK;
}

static ts_status insert(inserter *self, const ts_insert_options *options, ts_error *error)
{
    const ts_tree *tree = self->tree;
    ts_tree_arrays arrays = ts_tree_arrays_of(tree);
    if (check_ids(self, error) || sort_items(self, error) || place(self, options, error) ||
        add_leaves(self, &arrays, error) || add_weights(self, options->reweight, error) ||
        add_embeddings(self, error) || add_codes(self, error) || measure_drift(self, error))
        return error->status;
    int64_t layer_offset[TS_MAX_LAYERS + 1];
    memcpy(layer_offset, tree->layer_offset, (size_t)tree->layers * sizeof *layer_offset);
    layer_offset[tree->layers] = arrays.layer.count;
    arrays.layer_offset = layer_offset;
    arrays.branch = tree->branch > 0 ? ts_max(tree->branch, self->result->most_children) : 0;
    arrays.weights = self->weights.data;
    arrays.codes = self->codes.data;
    arrays.embeddings = self->embeddings.data;
    return ts_tree_pack_leaves(&self->result->block, arrays, self->parents.data, self->leaves.data, error);
}

ts_status ts_tree_insert(ts_insertion *insertion, const ts_tree *tree, const ts_topology *topology,
                         const ts_item_table *items, const ts_insert_options *options, ts_error *error)
{
    inserter self = {tree, topology, items, insertion};
    const ts_status status = insert(&self, options, error);
    ts_buffer *owned[] = {&self.sources, &self.added,   &self.room,  &self.leaves,     &self.item_ids, &self.parents,
                          &self.ids,     &self.weights, &self.codes, &self.embeddings, &self.sizes,    NULL};
    for (int i = 0; owned[i]; i++)
        ts_buffer_free(owned[i]);
    return status;
}
