#include "core/sample/weighted.h"

#include "core/base/parallel.h"

#include <math.h>

/* The buffer has size + TS_WINDOW starts for each layer, and then as many guides. */
static uint64_t *starts_of(const ts_buffer *cumulative, const ts_tree *tree, uint32_t layer)
{
    return (uint64_t *)cumulative->data + tree->layer_offset[layer] + (int64_t)layer * TS_WINDOW;
}

static uint32_t *guides_of(const ts_buffer *cumulative, const ts_tree *tree, uint32_t layer)
{
    return (uint32_t *)starts_of(cumulative, tree, (uint32_t)tree->layers) + tree->layer_offset[layer] +
           (int64_t)layer * TS_WINDOW;
}

/* Gives at most `size` buckets. */
static int bucket_shift(uint64_t total, uint32_t size)
{
    return ts_bit_length(total / (uint64_t)ts_max(size, 1));
}

ts_distribution ts_distribution_of(const ts_buffer *cumulative, const ts_tree *tree, uint32_t layer)
{
    const uint64_t *starts = starts_of(cumulative, tree, layer);
    const uint32_t size = (uint32_t)ts_tree_layer_size(tree, (int)layer);
    return (ts_distribution){starts, guides_of(cumulative, tree, layer), bucket_shift(starts[size], size)};
}

static void fill_distribution(uint64_t *starts, uint32_t *guides, const double *weights, uint32_t size)
{
    double heaviest = 0;
    for (uint32_t i = 0; i < size; i++)
        heaviest = weights[i] > heaviest ? weights[i] : heaviest;
    int exponent;
    frexp(heaviest, &exponent);
    const int scale = 62 - ts_bit_length(size) - exponent;
    starts[0] = 0;
    for (uint32_t i = 0; i < size; i++) {
        const uint64_t length = (uint64_t)ldexp(weights[i], scale);
        starts[i + 1] = starts[i] + (length == 0 && weights[i] > 0 ? 1 : length);
    }
    for (uint32_t i = 1; i < TS_WINDOW; i++)
        starts[size + i] = starts[size];
    const int shift = bucket_shift(starts[size], size);
    for (uint32_t bucket = 0, place = 0; bucket <= size; bucket++) {
        while (place < size - 1 && starts[place + 1] <= (uint64_t)bucket << shift)
            place++;
        guides[bucket] = place;
    }
}

typedef struct {
    const ts_buffer *cumulative;
    const ts_tree *tree;
} packing;

/* Counts the layers from the last, so that the largest are started first. */
static void fill_layers(void *context, int64_t first, int64_t end)
{
    const packing *job = context;
    const ts_tree *tree = job->tree;
    for (int layer = tree->layers - (int)end; layer < tree->layers - first; layer++)
        fill_distribution(starts_of(job->cumulative, tree, (uint32_t)layer),
                          guides_of(job->cumulative, tree, (uint32_t)layer),
                          tree->weights + 1 + tree->layer_offset[layer], (uint32_t)ts_tree_layer_size(tree, layer));
}

ts_status ts_weighted_pack(ts_buffer *cumulative, const ts_tree *tree, ts_error *error)
{
    if (ts_buffer_resize(cumulative, tree->nodes + (int64_t)tree->layers * TS_WINDOW,
                         sizeof(uint64_t) + sizeof(uint32_t), error))
        return TS_FAILED;
    ts_parallel_for(tree->layers, tree->nodes > 100000 ? 1 : tree->layers, fill_layers, &(packing){cumulative, tree});
    return TS_OK;
}

int64_t ts_weighted_candidates(const ts_tree *tree, int layer)
{
    int64_t count = 0;
    for (int64_t i = tree->layer_offset[layer]; i < tree->layer_offset[layer + 1]; i++)
        count += tree->weights[1 + i] > 0;
    return count;
}

uint32_t ts_place_at(ts_distribution cdf, uint64_t point)
{
    uint32_t place = cdf.guides[point >> cdf.shift];
    for (uint32_t beyond = cdf.guides[(point >> cdf.shift) + 1] - place; beyond > 0; beyond /= 2) {
        const uint32_t middle = place + (beyond + 1) / 2;
        place = cdf.starts[middle] <= point ? middle : place;
    }
    return place;
}

/* A node of the search tree. The positive is its root, so 0 can mean no child. Draws come in random order, which keeps
 * the tree shallow. */
typedef struct {
    uint64_t start, length;
    uint64_t left_length; /* of all the nodes in its left subtree */
    uint32_t child[2];
} taken_node;

int64_t ts_weighted_space(uint32_t draws)
{
    return (draws + 1) * (int64_t)(sizeof(taken_node) / sizeof(uint32_t));
}

static taken_node node_at(ts_distribution cdf, uint32_t place)
{
    return (taken_node){cdf.starts[place], cdf.starts[place + 1] - cdf.starts[place]};
}

static uint64_t skip_taken(const taken_node *taken, uint64_t point)
{
    const taken_node *node = taken;
    do {
        const bool after = point + node->left_length >= node->start;
        point += (node->left_length + node->length) & -(uint64_t)after;
        node = taken + node->child[after];
    } while (node != taken);
    return point;
}

static void link_taken(taken_node *taken, uint32_t added)
{
    uint32_t parent = 0, *link;
    do {
        taken_node *node = &taken[parent];
        const bool after = taken[added].start >= node->start;
        node->left_length += taken[added].length & ((uint64_t)after - 1);
        link = &node->child[after];
        parent = *link;
    } while (parent);
    *link = added;
}

/* Lemire's method on two words at a time. */
static uint64_t point_below(uint64_t range, ts_word_stream *words)
{
    __uint128_t product;
    do
        product = (__uint128_t)ts_next_long_word(words) * range;
    while ((uint64_t)product < range && (uint64_t)product < -range % range);
    return (uint64_t)(product >> 64);
}

void ts_weighted_draw(const ts_sampler *sampler, const ts_sampled_layer *layer, uint32_t positive,
                      ts_word_stream *words, uint32_t *places, void *space)
{
    const ts_distribution cdf = ts_distribution_of(sampler->cumulative, &sampler->tree, layer->layer);
    uint64_t left = cdf.starts[layer->size];
    taken_node *taken = space;
    taken[0] = node_at(cdf, positive);
    for (uint32_t j = 0; j < layer->negatives; j++) {
        left -= taken[j].length;
        places[j] = ts_place_at(cdf, skip_taken(taken, point_below(left, words)));
        taken[j + 1] = node_at(cdf, places[j]);
        link_taken(taken, j + 1);
    }
}
