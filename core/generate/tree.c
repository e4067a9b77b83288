#include "core/generate/tree.h"

#include "core/algo/offsets.h"
#include "core/algo/random.h"

enum { LEAVES, IDS }; /* what a seed shuffles */

/* A seeded one-to-one map of 0..size-1 onto itself. */
typedef struct {
    uint64_t size, mask, keys[3];
    int shift;
} permutation;

static permutation permutation_of(uint64_t seed, uint32_t purpose, int64_t size)
{
    const int bits = ts_bit_length((uint64_t)size);
    permutation made = {(uint64_t)size, ((uint64_t)1 << bits) - 1, .shift = (bits + 1) / 2};
    ts_random random = ts_random_at(seed, purpose, 0);
    for (int i = 0; i < TS_COUNT(made.keys); i++)
        made.keys[i] = ts_random_bits(&random);
    return made;
}

/* Each round permutes the numbers up to the mask; a result past the size is mapped again until it falls inside. */
static int64_t permute(const permutation *by, int64_t index)
{
    uint64_t value = (uint64_t)index;
    do {
        for (int i = 0; i < TS_COUNT(by->keys); i++) {
            value = (value * (by->keys[i] | 1) + (by->keys[i] >> 32)) & by->mask;
            value ^= value >> by->shift;
        }
    } while (value >= by->size);
    return (int64_t)value;
}

void ts_random_tree_plan(ts_random_tree *tree)
{
    tree->layers = 0;
    int64_t size = 1;
    do {
        size = ts_min(ts_size_multiply(size, tree->branch), tree->items);
        tree->layer_offset[tree->layers + 1] = tree->layer_offset[tree->layers] + size;
        tree->layers++;
    } while (size < tree->items);
}

static int64_t layer_size(const ts_random_tree *tree, int64_t layer)
{
    return tree->layer_offset[layer + 1] - tree->layer_offset[layer];
}

static int32_t id_of(const ts_random_tree *tree, const permutation *ids, int64_t index)
{
    return (int32_t)(1 + (tree->scattered ? permute(ids, index) : index));
}

void ts_random_tree_travel(const ts_random_tree *tree, ts_span rows, int32_t *ids)
{
    const permutation leaves = permutation_of(tree->seed, LEAVES, tree->items);
    const permutation scatter = permutation_of(tree->seed, IDS, INT32_MAX);
    for (int64_t row = rows.first; row < rows.first + rows.count; row++) {
        const int64_t leaf = permute(&leaves, row);
        for (int layer = 0; layer < tree->layers; layer++)
            *ids++ = id_of(tree, &scatter, tree->layer_offset[layer] + leaf * layer_size(tree, layer) / tree->items);
    }
}

void ts_random_tree_layer(const ts_random_tree *tree, ts_span nodes, int32_t *ids)
{
    const permutation scatter = permutation_of(tree->seed, IDS, INT32_MAX);
    for (int64_t i = 0; i < nodes.count; i++)
        ids[i] = id_of(tree, &scatter, nodes.first + i);
}

/* The integral of x^-skew from begin + 1 to end + 1, in a form that keeps its precision far out in the tail. */
static double weight_of_leaves(double skew, int64_t begin, int64_t end)
{
    const double from = (double)begin + 1, growth = log1p((double)(end - begin) / from);
    if (skew == 0)
        return (double)(end - begin);
    return skew == 1 ? growth : pow(from, 1 - skew) * expm1((1 - skew) * growth) / (1 - skew);
}

void ts_random_tree_weights(const ts_random_tree *tree, ts_span nodes, double *weights)
{
    for (int64_t i = 0; i < nodes.count; i++) {
        const int64_t index = nodes.first + i - 1;
        int64_t place = 0, size = 1;
        if (index >= 0) {
            const int64_t layer = ts_offsets_find((ts_offsets){tree->layer_offset, tree->layers}, index);
            place = index - tree->layer_offset[layer];
            size = layer_size(tree, layer);
        }
        weights[i] = weight_of_leaves(tree->skew, ts_divide_up(place * tree->items, size),
                                      ts_divide_up((place + 1) * tree->items, size));
    }
}
