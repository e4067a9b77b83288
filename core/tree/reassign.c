#include "core/tree/reassign.h"

#include "core/algo/vector.h"
#include "core/base/parallel.h"
#include "core/tree/matching.h"
#include "core/tree/repack.h"

#include <inttypes.h>
#include <math.h>

/* With no more targets than a shortlist holds, no item is scored twice in a step. */
enum { MOST_TARGETS = 8, MOST_PASSES = 8, GRAIN = 8192 };

/* Starts zeroed, but for what it borrows. */
typedef struct {
    const ts_tree *tree;
    const ts_topology *topology;
    const ts_reassign_options *options;
    ts_topology free; /* the same, counting only the leaves whose items may still move */
    ts_buffer free_leaves, free_starts;
    ts_matching matching;
    ts_buffer rows;                            /* as in ts_matching */
    ts_buffer sources, old_leaves, new_leaves; /* int32 by row; a source is a row of the queries, or -1 */
    ts_buffer old_scores, new_scores;          /* double by row: of its path; NaN once a proposal is judged */
    ts_buffer weights;
} learner;

static bool is_free_leaf(const learner *self, int64_t node)
{
    return self->free.row[node] >= 0 && self->free.leaves[node] > 0;
}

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

/* Proposes a leaf for each free item, among those that the free items have. */
static ts_status propose(learner *self, ts_error *error)
{
    const ts_tree *tree = self->tree;
    const int32_t *old_leaves = self->old_leaves.data, *first_leaf = self->free.first_leaf;
    int32_t *rows = self->rows.data, *new_leaves = self->new_leaves.data;
    for (int32_t row = 0, position = 0; row < tree->items; row++)
        if (old_leaves[row] && self->free.leaves[old_leaves[row]])
            rows[position++] = row;
    for (int layer = 0, gap = 0; layer < tree->layers; layer += gap) {
        gap = (int)choose_gap(tree, layer, self->options->gap);
        if (ts_matching_step(&self->matching, layer, gap, error))
            return error->status;
    }
    for (int64_t node = 1; node <= tree->nodes; node++)
        if (is_free_leaf(self, node))
            new_leaves[rows[first_leaf[node]]] = (int32_t)node;
    return TS_OK;
}

static int64_t row_at(const learner *self, int64_t leaf, bool proposed)
{
    return proposed ? ((const int32_t *)self->rows.data)[self->free.first_leaf[leaf]] : self->free.row[leaf];
}

/* Scores the path of each free leaf for its old item, or for the one that is `proposed`, into `sums` by row. The items
 * go leaf by leaf, since neighbours share most of their paths. */
static ts_status score_paths(learner *self, bool proposed, double *sums, ts_error *error)
{
    const ts_topology *topology = &self->free;
    ts_matching *pairs = &self->matching;
    if (ts_matching_reserve(pairs, TS_PAIRS_IN_BLOCK + TS_MAX_LAYERS, error))
        return TS_FAILED;
    int64_t *pair_rows = pairs->pair_rows.data, *pair_nodes = pairs->pair_nodes.data;
    for (int64_t first = 1, end = 1; first <= self->tree->nodes; first = end) {
        int64_t count = 0;
        for (; end <= self->tree->nodes && count < TS_PAIRS_IN_BLOCK; end++) {
            for (int64_t node = is_free_leaf(self, end) ? end : 0; node > 0; node = topology->parent[node]) {
                pair_rows[count] = row_at(self, end, proposed);
                pair_nodes[count++] = node;
            }
        }
        if (count > 0 && score_pairs(self, pair_rows, pair_nodes, count, pairs->scores.data, error))
            return error->status;
        const float *scores = pairs->scores.data;
        for (int64_t leaf = first; leaf < end; leaf++) {
            if (!is_free_leaf(self, leaf))
                continue;
            const int64_t row = row_at(self, leaf, proposed);
            sums[row] = 0;
            for (int64_t node = leaf; node > 0; node = topology->parent[node])
                sums[row] += *scores++;
            if (!isfinite(sums[row]))
                return ts_fail(error, "the score of item %" PRId64 " on the path to node %" PRId64 " is not finite",
                               ts_tree_item(self->tree, row), ts_node_id(self->tree, leaf));
        }
    }
    return TS_OK;
}

/* Moves a cycle of items if it gains. Otherwise it sends them back, and leaves free those that would have gained. */
static void judge_cycle(const learner *self, int64_t start, ts_reassignment *result)
{
    const int32_t *old_leaves = self->old_leaves.data, *owner = self->topology->row;
    const double *old_scores = self->old_scores.data;
    int32_t *new_leaves = self->new_leaves.data, *free_leaves = self->free_leaves.data;
    double *new_scores = self->new_scores.data, gain = 0;
    int64_t length = 0;
    for (int64_t row = start; length == 0 || row != start; row = owner[new_leaves[row]], length++)
        gain += new_scores[row] - old_scores[row];
    const bool moves = gain > 0 && length > 1;
    result->after += moves ? gain : 0;
    result->moved += moves ? length : 0;
    for (int64_t row = start, next = 0; length > 0; row = next, length--) {
        next = owner[new_leaves[row]];
        free_leaves[old_leaves[row]] = gain <= 0 && new_scores[row] > old_scores[row];
        new_leaves[row] = moves ? new_leaves[row] : old_leaves[row];
        new_scores[row] = NAN;
    }
}

static ts_status improve(learner *self, ts_reassignment *result, ts_error *error)
{
    const ts_tree *tree = self->tree;
    const double *old_scores = memset(self->old_scores.data, 0, (size_t)self->old_scores.size);
    const int32_t *rows = self->rows.data;
    double *new_scores = self->new_scores.data;
    if (score_paths(self, false, self->old_scores.data, error))
        return error->status;
    *result = (ts_reassignment){0};
    for (int64_t row = 0; row < tree->items; row++)
        result->before += old_scores[row];
    result->after = result->before;
    for (int pass = 0; pass < MOST_PASSES && self->free.leaves[0] > 1; pass++) {
        if (propose(self, error) || score_paths(self, true, new_scores, error))
            return error->status;
        for (int64_t position = 0; position < self->free.leaves[0]; position++)
            if (!isnan(new_scores[rows[position]]))
                judge_cycle(self, rows[position], result);
        ts_topology_count_leaves(self->topology, tree, self->free_leaves.data, self->free_starts.data);
    }
    return TS_OK;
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
    const ts_tree *tree = self->tree;
    const int64_t by_node = (1 + tree->nodes) * (int64_t)sizeof(int32_t);
    if ((self->options->queries && find_queries(self, error)) ||
        ts_buffer_append(&self->free_leaves, self->topology->leaves, by_node, error) ||
        ts_buffer_append(&self->free_starts, self->topology->first_leaf, by_node, error) ||
        ts_buffer_resize(&self->rows, tree->items, sizeof(int32_t), error) ||
        ts_buffer_resize(&self->old_leaves, tree->items, sizeof(int32_t), error) ||
        ts_buffer_resize(&self->new_leaves, tree->items, sizeof(int32_t), error) ||
        ts_buffer_resize(&self->old_scores, tree->items, sizeof(double), error) ||
        ts_buffer_resize(&self->new_scores, tree->items, sizeof(double), error))
        return TS_FAILED;
    ts_topology_leaves(self->topology, tree, self->old_leaves.data);
    memcpy(self->new_leaves.data, self->old_leaves.data, (size_t)self->old_leaves.size);
    self->free = *self->topology;
    self->free.leaves = self->free_leaves.data;
    self->free.first_leaf = self->free_starts.data;
    self->matching = (ts_matching){tree, &self->free, self->old_leaves.data, score_pairs, self, self->rows.data};
    if (improve(self, result, error))
        return error->status;
    ts_matching_free(&self->matching);
    return pack(block, self, error);
}

ts_status ts_tree_reassign(ts_buffer *block, ts_reassignment *result, const ts_tree *tree, const ts_topology *topology,
                           const ts_reassign_options *options, ts_error *error)
{
    learner self = {tree, topology, options};
    const ts_status status = reassign(block, &self, result, error);
    ts_matching_free(&self.matching);
    ts_buffer *owned[] = {&self.rows,       &self.sources,     &self.old_leaves,  &self.new_leaves, &self.old_scores,
                          &self.new_scores, &self.free_leaves, &self.free_starts, &self.weights,    NULL};
    for (int i = 0; owned[i]; i++)
        ts_buffer_free(owned[i]);
    return status;
}
