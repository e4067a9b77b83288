#include "core/tree/reassign.h"

#include "core/algo/vector.h"
#include "core/base/parallel.h"
#include "core/tree/matching.h"
#include "core/tree/repack.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_TARGETS = 64, GRAIN = 8192 };

/* Starts zeroed, but for what it borrows. */
typedef struct {
    const ts_tree *tree;
    const ts_topology *topology;
    const ts_reassign_options *options;
    ts_matching matching;
    ts_buffer rows;                            /* as in ts_matching */
    ts_buffer sources, old_leaves, new_leaves; /* int32 by row; a source is a row of the queries, or -1 */
    ts_buffer gains;                           /* double by row */
    ts_buffer weights;
} learner;

typedef struct {
    const learner *self;
    const int64_t *rows, *nodes;
    float *scores;
} pair_block;

static void multiply(void *context, int64_t first, int64_t end)
{
    const pair_block block = *(const pair_block *)context;
    const int32_t *sources = block.self->sources.data;
    const float *queries = block.self->options->queries->vectors.data, *embeddings = block.self->tree->embeddings;
    const int64_t dim = block.self->tree->dim;
    for (int64_t i = first; i < end; i++) {
        const int64_t source = sources[block.rows[i]];
        block.scores[i] = source < 0 ? 0 : ts_dot(queries + source * dim, embeddings + block.nodes[i] * dim, dim);
    }
}

static ts_status score_pairs(void *context, int64_t *rows, int64_t *nodes, int64_t count, float *scores,
                             ts_error *error)
{
    const learner *self = context;
    if (self->options->queries) {
        ts_parallel_for(count, GRAIN, multiply, &(pair_block){self, rows, nodes, scores});
        return TS_OK;
    }
    for (int64_t i = 0; i < count; i++) {
        rows[i] = ts_tree_item(self->tree, rows[i]);
        nodes[i] = ts_node_id(self->tree, nodes[i]);
    }
    const ts_status status = self->options->score(self->options->context, rows, nodes, count, scores, error);
    return status ? error->status = status : TS_OK;
}

static ts_status find_queries(learner *self, ts_error *error)
{
    const ts_tree *tree = self->tree;
    const ts_item_table *queries = self->options->queries;
    if (!tree->embeddings)
        return ts_fail(error, "the tree has no embeddings; give its nodes' with " TS_PARAM(embeddings));
    if (queries->dim != tree->dim)
        return ts_fail(error, "%s: has %" PRId64 " columns, but the nodes' embeddings have %" PRId64, queries->name,
                       queries->dim, tree->dim);
    if (ts_buffer_resize(&self->sources, tree->items, sizeof(int32_t), error))
        return TS_FAILED;
    int32_t *sources = memset(self->sources.data, -1, (size_t)self->sources.size);
    for (int64_t source = 0; source < queries->items; source++) {
        const int64_t id = ts_item_table_id(queries, source), row = ts_tree_row(tree, id);
        if (row < 0)
            return ts_tree_refuse_item(tree, queries->name, source, id, error);
        sources[row] = (int32_t)source;
    }
    return TS_OK;
}

static int64_t choose_gap(const ts_tree *tree, int layer, int64_t gap)
{
    const int64_t nodes = layer ? ts_tree_layer_size(tree, layer - 1) : 1, left = tree->layers - layer;
    if (gap > 0)
        return ts_min(gap, left);
    gap = 1;
    while (gap < left && ts_tree_layer_size(tree, layer + (int)gap) <= MOST_TARGETS * nodes)
        gap++;
    return gap;
}

static ts_status match(learner *self, ts_error *error)
{
    const ts_tree *tree = self->tree;
    const ts_topology *topology = self->topology;
    int32_t *rows = self->rows.data, *old_leaves = self->old_leaves.data, *new_leaves = self->new_leaves.data;
    ts_topology_leaves(topology, tree, old_leaves);
    for (int32_t row = 0, position = 0; row < tree->items; row++)
        if (old_leaves[row])
            rows[position++] = row;
    self->matching = (ts_matching){tree, topology, old_leaves, score_pairs, self, rows};
    for (int layer = 0, gap = 0; layer < tree->layers; layer += gap) {
        gap = (int)choose_gap(tree, layer, self->options->gap);
        if (ts_matching_step(&self->matching, layer, gap, error))
            return error->status;
    }
    memset(new_leaves, 0, (size_t)self->new_leaves.size);
    for (int64_t node = 1; node <= tree->nodes; node++)
        if (topology->row[node] >= 0)
            new_leaves[rows[topology->first_leaf[node]]] = (int32_t)node;
    return TS_OK;
}

/* Takes the score of each item's old path from its gain, or adds that of its new path if it has `moved`. The items go
 * leaf by leaf, since neighbours share most of their paths. */
static ts_status score_paths(learner *self, bool moved, ts_error *error)
{
    const ts_topology *topology = self->topology;
    const int32_t *rows = self->rows.data;
    ts_matching *pairs = &self->matching;
    if (ts_matching_reserve(pairs, TS_PAIRS_IN_BLOCK + TS_MAX_LAYERS, error))
        return TS_FAILED;
    int64_t *pair_rows = pairs->pair_rows.data, *pair_nodes = pairs->pair_nodes.data;
    double *gains = self->gains.data;
    for (int64_t first = 1, end = 1; first <= self->tree->nodes; first = end) {
        int64_t count = 0;
        for (; end <= self->tree->nodes && count < TS_PAIRS_IN_BLOCK; end++) {
            for (int64_t node = end; topology->row[end] >= 0 && node > 0; node = topology->parent[node]) {
                pair_rows[count] = moved ? rows[topology->first_leaf[end]] : topology->row[end];
                pair_nodes[count++] = node;
            }
        }
        if (count > 0 && score_pairs(self, pair_rows, pair_nodes, count, pairs->scores.data, error))
            return error->status;
        const float *scores = pairs->scores.data;
        for (int64_t leaf = first; leaf < end; leaf++) {
            if (topology->row[leaf] < 0)
                continue;
            const int64_t row = moved ? rows[topology->first_leaf[leaf]] : topology->row[leaf];
            double sum = 0;
            for (int64_t node = leaf; node > 0; node = topology->parent[node])
                sum += *scores++;
            if (!isfinite(sum))
                return ts_fail(error, "the score of item %" PRId64 " on the path to node %" PRId64 " is not finite",
                               ts_tree_item(self->tree, row), ts_node_id(self->tree, leaf));
            gains[row] += moved ? sum : -sum;
        }
    }
    return TS_OK;
}

/* Sends back the items of each cycle that does not gain. Uses up the gains. */
static void keep_gains(const learner *self, ts_reassignment *result)
{
    const int32_t *old_leaves = self->old_leaves.data, *owner = self->topology->row;
    int32_t *new_leaves = self->new_leaves.data;
    double *gains = self->gains.data;
    for (int64_t start = 0; start < self->tree->items; start++) {
        if (new_leaves[start] == old_leaves[start] || isnan(gains[start]))
            continue;
        double gain = 0;
        int64_t length = 0;
        for (int64_t row = start; !isnan(gains[row]); row = owner[new_leaves[row]], length++) {
            gain += gains[row];
            gains[row] = NAN;
        }
        result->after += gain > 0 ? gain : 0;
        result->moved += gain > 0 ? length : 0;
        for (int64_t row = start; gain <= 0 && length > 0; length--) {
            const int64_t next = owner[new_leaves[row]];
            new_leaves[row] = old_leaves[row];
            row = next;
        }
    }
}

static ts_status pack(ts_buffer *block, learner *self, ts_error *error)
{
    const ts_tree *tree = self->tree;
    const int32_t *old_leaves = self->old_leaves.data, *new_leaves = self->new_leaves.data;
    ts_tree_arrays arrays = ts_tree_arrays_of(tree);
    if (tree->weights) {
        if (ts_buffer_append(&self->weights, tree->weights, (1 + tree->nodes) * (int64_t)sizeof(double), error))
            return TS_FAILED;
        double *weights = self->weights.data;
        for (int64_t row = 0; row < tree->items; row++)
            weights[new_leaves[row]] = tree->weights[old_leaves[row]];
        ts_topology_add_up(self->topology, tree, weights);
        arrays.weights = weights;
    }
    return ts_tree_pack_leaves(block, arrays, self->topology->parent, new_leaves, error);
}

static ts_status reassign(ts_buffer *block, learner *self, ts_reassignment *result, ts_error *error)
{
    const int64_t items = self->tree->items;
    if ((self->options->queries && find_queries(self, error)) ||
        ts_buffer_resize(&self->rows, items, sizeof(int32_t), error) ||
        ts_buffer_resize(&self->old_leaves, items, sizeof(int32_t), error) ||
        ts_buffer_resize(&self->new_leaves, items, sizeof(int32_t), error) ||
        ts_buffer_resize(&self->gains, items, sizeof(double), error))
        return TS_FAILED;
    const double *gains = memset(self->gains.data, 0, (size_t)self->gains.size);
    if (match(self, error) || score_paths(self, false, error))
        return error->status;
    *result = (ts_reassignment){0};
    for (int64_t row = 0; row < items; row++)
        result->before -= gains[row];
    result->after = result->before;
    if (score_paths(self, true, error))
        return error->status;
    ts_matching_free(&self->matching);
    keep_gains(self, result);
    return pack(block, self, error);
}

ts_status ts_tree_reassign(ts_buffer *block, ts_reassignment *result, const ts_tree *tree, const ts_topology *topology,
                           const ts_reassign_options *options, ts_error *error)
{
    learner self = {tree, topology, options};
    const ts_status status = reassign(block, &self, result, error);
    ts_matching_free(&self.matching);
    ts_buffer *owned[] = {&self.rows, &self.sources, &self.old_leaves, &self.new_leaves, &self.gains, &self.weights};
    for (int i = 0; i < TS_COUNT(owned); i++)
        ts_buffer_free(owned[i]);
    return status;
}
