#include "core/tree/beam.h"

#include "core/algo/top_k.h"
#include "core/algo/vector.h"
#include "core/tree/queries.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { AHEAD = 8 }; /* nodes between asking for an embedding and scoring it */

/* All of a beam's buffers hold 8-byte elements. `nodes` and `leaves` are keys of a cost, which is lower for a better
 * node, and a node's number or an item's row. `children` are numbers of nodes, and `excluded` are the depth-first
 * numbers of leaves, rising. */
static int64_t count_of(const ts_buffer *buffer)
{
    return buffer->size / (int64_t)sizeof(int64_t);
}

static void set_count(ts_buffer *buffer, int64_t count)
{
    buffer->size = count * (int64_t)sizeof(int64_t);
}

void ts_beam_free(ts_beam *beam)
{
    ts_buffer_free(&beam->nodes);
    ts_buffer_free(&beam->leaves);
    ts_buffer_free(&beam->children);
    ts_buffer_free(&beam->excluded);
}

static ts_status list_excluded(const ts_search *search, int64_t query, ts_buffer *excluded, ts_error *error)
{
    const ts_tree *tree = search->tree;
    const int64_t *offsets = search->excluded.offsets;
    if (ts_buffer_resize(excluded, offsets[query + 1] - offsets[query], sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *leaves = excluded->data;
    int64_t count = 0;
    for (int64_t at = offsets[query]; at < offsets[query + 1]; at++) {
        const int64_t row = ts_tree_row(tree, search->excluded.items[at]);
        if (row < 0)
            continue;
        const int layer = ts_leaf_layer(tree, row);
        const int64_t place = ts_tree_place(tree, row, layer);
        if (place != TS_PADDING)
            leaves[count++] = search->topology->first_leaf[1 + tree->layer_offset[layer] + place];
    }
    set_count(excluded, ts_sort_distinct(leaves, count));
    return TS_OK;
}

static int64_t excluded_before(const ts_beam *beam, int64_t leaf)
{
    const int64_t *excluded = beam->excluded.data;
    int64_t low = 0;
    for (int64_t count = count_of(&beam->excluded); count > 0; count /= 2)
        low += excluded[low + count / 2] < leaf ? count - count / 2 : 0;
    return low;
}

/* How many items that are not excluded a node leads to. */
static int64_t items_left(const ts_topology *topology, const ts_beam *beam, int64_t node)
{
    const int64_t first = topology->first_leaf[node];
    const int64_t leaves = topology->leaves[node];
    return leaves - (excluded_before(beam, first + leaves) - excluded_before(beam, first));
}

static void drop_exhausted(const ts_topology *topology, ts_beam *beam)
{
    int64_t *children = beam->children.data;
    int64_t kept = 0;
    for (int64_t i = 0; i < count_of(&beam->children); i++)
        if (topology->leaves[children[i]] > count_of(&beam->excluded) || items_left(topology, beam, children[i]) > 0)
            children[kept++] = children[i];
    set_count(&beam->children, kept);
}

static ts_status start(const ts_search *search, int64_t query, ts_beam *beam, ts_error *error)
{
    const uint64_t root = ts_key(0, 0);
    beam->nodes.size = beam->leaves.size = beam->excluded.size = 0;
    if (search->excluded.offsets && list_excluded(search, query, &beam->excluded, error))
        return TS_FAILED;
    return ts_buffer_append(&beam->nodes, &root, sizeof root, error);
}

/* Lists the children of the beam's nodes that are to be scored, and makes room for their keys. */
static ts_status expand(const ts_topology *topology, ts_beam *beam, ts_error *error)
{
    const uint64_t *nodes = beam->nodes.data;
    const int64_t parents = count_of(&beam->nodes);
    int64_t count = 0;
    for (int64_t i = 0; i < parents; i++)
        count += ts_topology_count(topology, ts_key_tag(nodes[i]));
    if (ts_buffer_resize(&beam->children, count, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *children = beam->children.data;
    for (int64_t i = 0; i < parents; i++) {
        const int64_t node = ts_key_tag(nodes[i]);
        for (int64_t at = topology->first[node]; at < topology->first[node + 1]; at++)
            *children++ = topology->children[at];
    }
    if (beam->excluded.size > 0)
        drop_exhausted(topology, beam);

    const int64_t leaves = count_of(&beam->leaves);
    if (ts_buffer_resize(&beam->nodes, count, sizeof(uint64_t), error) ||
        ts_buffer_resize(&beam->leaves, leaves + count, sizeof(uint64_t), error))
        return TS_FAILED;
    set_count(&beam->nodes, 0);
    set_count(&beam->leaves, leaves);
    return TS_OK;
}

/* Where the keys of a layer's children go. As a local variable it stays in registers, which a beam's sizes cannot. */
typedef struct {
    uint64_t *nodes, *leaves;
} key_writer;

static key_writer begin_keys(const ts_beam *beam)
{
    return (key_writer){beam->nodes.data, (uint64_t *)beam->leaves.data + count_of(&beam->leaves)};
}

static inline void write_key(key_writer *keys, const ts_topology *topology, int64_t node, float cost)
{
    if (topology->row[node] >= 0)
        *keys->leaves++ = ts_key(cost, topology->row[node]);
    else
        *keys->nodes++ = ts_key(cost, node);
}

static void end_keys(ts_beam *beam, key_writer keys)
{
    set_count(&beam->nodes, keys.nodes - (uint64_t *)beam->nodes.data);
    set_count(&beam->leaves, keys.leaves - (uint64_t *)beam->leaves.data);
}

static int compare_keys(const void *a, const void *b)
{
    const uint64_t left = *(const uint64_t *)a;
    const uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* Keeps the best `beam` nodes, and as many more as it takes for `top` items to stay within reach. */
static void prune(const ts_search *search, ts_beam *beam)
{
    uint64_t *nodes = beam->nodes.data;
    const int64_t count = count_of(&beam->nodes);
    if (count <= search->beam)
        return;
    ts_top_k(nodes, count, search->beam);
    int64_t kept = 0;
    /* Each node leads to at least one item, which settles it for a beam as wide as `top`. */
    for (int64_t missing = search->top - count_of(&beam->leaves);
         missing > ts_max(search->beam - kept, 0) && kept < count; kept++) {
        if (kept == search->beam)
            qsort(nodes + kept, (size_t)(count - kept), sizeof *nodes, compare_keys);
        missing -= items_left(search->topology, beam, ts_key_tag(nodes[kept]));
    }
    set_count(&beam->nodes, ts_max(kept, search->beam));
}

static int compare_leaves(const void *a, const void *b, void *tree)
{
    const uint64_t left = *(const uint64_t *)a;
    const uint64_t right = *(const uint64_t *)b;
    if (left >> 32 != right >> 32)
        return left < right ? -1 : 1;
    const int64_t left_item = ts_tree_item(tree, ts_key_tag(left));
    const int64_t right_item = ts_tree_item(tree, ts_key_tag(right));
    return (left_item > right_item) - (left_item < right_item);
}

/* Sorts the best `top` leaves to the front. Rows need not be in id order, so all that tie for last place are sorted. */
static void rank_leaves(const ts_search *search, uint64_t *leaves, int64_t count)
{
    int64_t kept = ts_min(count, search->top);
    ts_top_k(leaves, count, kept);
    uint64_t last = 0;
    for (int64_t i = 0; i < kept; i++)
        last = leaves[i] > last ? leaves[i] : last;
    for (int64_t i = kept; i < count; i++)
        if (leaves[i] >> 32 == last >> 32)
            leaves[kept++] = leaves[i];
    qsort_r(leaves, (size_t)kept, sizeof *leaves, compare_leaves, (void *)search->tree);
}

static void finish(const ts_search *search, ts_beam *beam, bool scores_are_costs, int64_t *items, float *scores)
{
    uint64_t *leaves = beam->leaves.data;
    rank_leaves(search, leaves, count_of(&beam->leaves));
    for (int64_t i = 0; i < search->top; i++) {
        const bool found = i < count_of(&beam->leaves);
        const float cost = found ? ts_key_value(leaves[i]) : INFINITY;
        items[i] = found ? ts_tree_item(search->tree, ts_key_tag(leaves[i])) : -1;
        scores[i] = scores_are_costs ? cost : 0 - cost;
    }
}

static float cost_of(const ts_search *search, const float *query, int64_t node)
{
    const int64_t dim = search->tree->dim;
    const float *embedding = search->tree->embeddings + node * dim;
    const float cost = search->metric == TS_INNER_PRODUCT ? -ts_dot(query, embedding, dim)
                                                          : ts_squared_distance(query, embedding, dim);
    /* Products that overflow both ways leave a NaN, whose sign differs between processors. */
    return isnan(cost) ? INFINITY : cost;
}

static void prefetch_embedding(const ts_tree *tree, int64_t node)
{
    for (int64_t i = 0; i < ts_min(tree->dim, 64); i += 16)
        __builtin_prefetch(tree->embeddings + node * tree->dim + i);
}

static void score_by_embeddings(const ts_search *search, const float *query, ts_beam *beam)
{
    const int64_t *children = beam->children.data;
    const int64_t count = count_of(&beam->children);
    key_writer keys = begin_keys(beam);
    for (int64_t i = 0; i < count; i++) {
        prefetch_embedding(search->tree, children[ts_min(i + AHEAD, count - 1)]);
        write_key(&keys, search->topology, children[i], cost_of(search, query, children[i]));
    }
    end_keys(beam, keys);
}

ts_status ts_search_run(const ts_search *search, const float *queries, int64_t count, int64_t *items, float *scores,
                        ts_beam *scratch, ts_error *error)
{
    for (int64_t query = 0; query < count; query++) {
        if (start(search, query, scratch, error))
            return TS_FAILED;
        while (scratch->nodes.size > 0) {
            if (expand(search->topology, scratch, error))
                return TS_FAILED;
            score_by_embeddings(search, queries + query * search->tree->dim, scratch);
            prune(search, scratch);
        }
        finish(search, scratch, search->metric == TS_SQUARED_DISTANCE, items + query * search->top,
               scores + query * search->top);
    }
    return TS_OK;
}

/* Queries that go down the tree together, and the arguments of one call to their scoring function. */
typedef struct {
    ts_span span;
    ts_beam *beams;
    ts_buffer queries, nodes, scores;
} query_block;

/* Lists the pairs to score in the next layer, of which there are none once every beam has ended. */
static ts_status expand_block(const ts_search *search, query_block *block, ts_error *error)
{
    int64_t pairs = 0;
    for (int64_t i = 0; i < block->span.count; i++) {
        if (expand(search->topology, block->beams + i, error))
            return TS_FAILED;
        pairs += count_of(&block->beams[i].children);
    }
    if (ts_buffer_resize(&block->queries, pairs, sizeof(int64_t), error) ||
        ts_buffer_resize(&block->nodes, pairs, sizeof(int64_t), error) ||
        ts_buffer_resize(&block->scores, pairs, sizeof(float), error))
        return TS_FAILED;
    int64_t *queries = block->queries.data;
    int64_t *nodes = block->nodes.data;
    for (int64_t i = 0; i < block->span.count; i++) {
        const int64_t *children = block->beams[i].children.data;
        for (int64_t child = 0; child < count_of(&block->beams[i].children); child++) {
            *queries++ = block->span.first + i;
            *nodes++ = ts_node_id(search->tree, children[child]);
        }
    }
    return TS_OK;
}

static ts_status score_by_function(const ts_search *search, ts_scorer scorer, query_block *block, ts_error *error)
{
    float *scores = block->scores.data;
    const ts_status status =
        scorer.score(scorer.context, block->queries.data, block->nodes.data, count_of(&block->nodes), scores, error);
    if (status)
        return status;
    for (int64_t i = 0; i < block->span.count; i++) {
        ts_beam *beam = block->beams + i;
        const int64_t *children = beam->children.data;
        key_writer keys = begin_keys(beam);
        for (int64_t child = 0; child < count_of(&beam->children); child++, scores++) {
            if (isnan(*scores))
                return ts_fail(error, "the score of node %" PRId64 " for query %" PRId64 " is NaN",
                               ts_node_id(search->tree, children[child]), block->span.first + i);
            write_key(&keys, search->topology, children[child], -*scores);
        }
        end_keys(beam, keys);
        prune(search, beam);
    }
    return TS_OK;
}

static ts_status search_block(const ts_search *search, ts_scorer scorer, query_block *block, ts_error *error)
{
    for (int64_t i = 0; i < block->span.count; i++)
        if (start(search, block->span.first + i, block->beams + i, error))
            return TS_FAILED;
    ts_status status = TS_OK;
    while (!status && !(status = expand_block(search, block, error)) && block->nodes.size > 0)
        status = score_by_function(search, scorer, block, error);
    return status;
}

ts_status ts_search_with(const ts_search *search, ts_scorer scorer, int64_t count, int64_t *items, float *scores,
                         ts_error *error)
{
    const int64_t together = ts_min(scorer.block, count);
    query_block block = {.beams = ts_allocate(together, sizeof(ts_beam), error)};
    if (!block.beams)
        return TS_FAILED;
    ts_status status = TS_OK;
    for (int64_t first = 0; first < count && !status; first += together) {
        block.span = (ts_span){first, ts_min(together, count - first)};
        status = search_block(search, scorer, &block, error);
        for (int64_t i = 0; i < block.span.count && !status; i++)
            finish(search, block.beams + i, false, items + (first + i) * search->top,
                   scores + (first + i) * search->top);
    }
    for (int64_t i = 0; i < together; i++)
        ts_beam_free(block.beams + i);
    free(block.beams);
    ts_buffer_free(&block.queries);
    ts_buffer_free(&block.nodes);
    ts_buffer_free(&block.scores);
    return status;
}
