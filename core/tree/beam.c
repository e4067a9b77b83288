#include "core/tree/beam.h"

#include "core/algo/top_k.h"
#include "core/algo/vector.h"

#include <math.h>
#include <stdlib.h>

enum { AHEAD = 8 }; /* nodes between asking for an embedding and scoring it */

/* Keys hold a cost, which is lower for a better node, and a node's number or an item's row. */
typedef struct {
    uint64_t *nodes, *leaves;
    int32_t *children;
    int64_t node_count, leaf_count;
} frontier;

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

static void descend(const ts_search *search, const float *query, frontier *front)
{
    const ts_topology *topology = search->topology;
    int64_t count = 0;
    for (int64_t i = 0; i < front->node_count; i++) {
        const int64_t node = ts_key_tag(front->nodes[i]);
        for (int64_t at = topology->first[node]; at < topology->first[node + 1]; at++)
            front->children[count++] = topology->children[at];
    }
    front->node_count = 0;
    for (int64_t i = 0; i < count; i++) {
        prefetch_embedding(search->tree, front->children[ts_min(i + AHEAD, count - 1)]);
        const int64_t node = front->children[i];
        const float cost = cost_of(search, query, node);
        if (topology->row[node] >= 0)
            front->leaves[front->leaf_count++] = ts_key(cost, topology->row[node]);
        else
            front->nodes[front->node_count++] = ts_key(cost, node);
    }
    ts_top_k(front->nodes, front->node_count, search->beam);
    front->node_count = ts_min(front->node_count, search->beam);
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

ts_status ts_search_run(const ts_search *search, const float *queries, int64_t count, int64_t *items, float *scores,
                        ts_buffer *scratch, ts_error *error)
{
    const ts_tree *tree = search->tree;
    const int64_t most_nodes = ts_clamp(ts_size_multiply(search->beam, search->topology->widest), 1, tree->nodes);
    const int64_t most_leaves = ts_min(most_nodes * tree->layers, tree->items);
    if (ts_buffer_resize(scratch, 2 * most_nodes + most_leaves, sizeof(uint64_t), error))
        return TS_FAILED;
    uint64_t *keys = scratch->data;

    for (int64_t query = 0; query < count; query++, items += search->top, scores += search->top) {
        frontier front = {keys, keys + most_nodes, (int32_t *)(keys + most_nodes + most_leaves), 1, 0};
        front.nodes[0] = ts_key(0, 0);
        while (front.node_count > 0)
            descend(search, queries + query * tree->dim, &front);
        rank_leaves(search, front.leaves, front.leaf_count);
        for (int64_t i = 0; i < search->top; i++) {
            const bool found = i < front.leaf_count;
            const float cost = found ? ts_key_value(front.leaves[i]) : INFINITY;
            items[i] = found ? ts_tree_item(tree, ts_key_tag(front.leaves[i])) : -1;
            scores[i] = search->metric == TS_INNER_PRODUCT ? 0 - cost : cost;
        }
    }
    return TS_OK;
}
