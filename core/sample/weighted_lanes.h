/* Weighted draws with an entry in each pair of lanes. Private to lanes.h, which says what the vectors are.
 *
 * A draw needs two reads that miss the cache in a large layer, and the next draw in that layer needs their result. So a
 * group of entries takes one step in all its layers at a time, in three passes, each prefetching for the next. */
#pragma once

#include "core/sample/kernel.h"
#include "core/sample/path_lanes.h"
#include "core/sample/philox_lanes.h"

#include <string.h>

enum { GROUP = TS_WEIGHTED_GROUP, PAIRS = LANES / 2, VECTORS = GROUP / PAIRS };

typedef int64_t signed_pairs __attribute__((vector_size(sizeof(pairs))));

/* A number for each entry of a group. */
typedef union {
    pairs vector[VECTORS];
    uint64_t entry[GROUP];
} group_values;

/* A node that is cut out of the line. `gap` is where it would start on what is left. */
typedef struct {
    group_values gap, length;
} cut_node;

typedef struct {
    const ts_sampled_layer *layer;
    ts_distribution cdf;
    cut_node *cuts;         /* the positive, then the negatives so far */
    uint32_t crowded;       /* a bit for each entry whose `beyond` is above 1 */
    bool rejected;          /* whether an entry has needed extra words, so that they are no longer in step */
    group_values left;      /* the length of what is left of the line */
    group_values extra;     /* words that were rejected, counted in twos */
    group_values next_word; /* the second half of the last Philox block */
    group_values point;     /* on what is left */
    group_values whole;     /* the same point on the whole line */
    uint32_t place[GROUP], beyond[GROUP];
    uint32_t real[GROUP]; /* all ones, but 0 for padding */
} weighted_layer;

_Static_assert(sizeof(weighted_layer) <= TS_WEIGHTED_LAYER_BYTES && sizeof(cut_node) <= TS_WEIGHTED_CUT_BYTES,
               "the sampler provides the space");

/* Up to GROUP entries. Lanes past the last repeat it. */
typedef struct {
    key_schedule keys;
    philox_prefix prefix[VECTORS];
    int64_t position[GROUP];
    ts_path path[GROUP];
    uint32_t *out[GROUP];
    const ts_sampler *sampler;
} weighted_group;

static void load_weighted_group(weighted_group *entries, const ts_sample_chunk *chunk, int64_t first)
{
    const ts_sampler *sampler = entries->sampler;
    group_values counter;
    for (int e = 0; e < GROUP; e++) {
        const int64_t i = ts_min(first + e, chunk->entries.count - 1);
        entries->position[e] = chunk->entries.positions[i];
        entries->path[e] = ts_tree_path(&sampler->tree, chunk->entries.rows[i]);
        entries->out[e] = chunk->out + i * sampler->width;
        counter.entry[e] = (uint64_t)(sampler->spec.first_position + entries->position[e]);
    }
    for (int v = 0; v < VECTORS; v++)
        entries->prefix[v] = start_philox(counter.vector[v], sampler->spec.epoch, &entries->keys);
}

/* Padding is drawn as if it were the first node, and masked. Returns whether there is any. */
static bool find_positives(const weighted_group *entries, weighted_layer *state)
{
    uint32_t all_real = UINT32_MAX;
    for (int e = 0; e < GROUP; e++) {
        const int32_t place = ts_path_at(entries->path[e], (int)state->layer->layer);
        all_real &= state->real[e] = place == TS_PADDING ? 0 : UINT32_MAX;
        state->place[e] = (uint32_t)place & state->real[e];
        ts_prefetch(state->cdf.starts + state->place[e]);
    }
    return !all_real;
}

static void cut_positives(const weighted_group *entries, weighted_layer *state)
{
    const ts_sampled_layer layer = *state->layer;
    const uint64_t *starts = state->cdf.starts;
    for (int e = 0; e < GROUP; e++) {
        const uint32_t place = state->place[e];
        state->cuts->gap.entry[e] = starts[place];
        state->cuts->length.entry[e] = starts[place + 1] - starts[place];
        entries->out[e][layer.column] = (layer.base + place) & state->real[e]; /* or the first negative replaces it */
    }
    for (int v = 0; v < VECTORS; v++) {
        state->left.vector[v] = starts[layer.size] - state->cuts->length.vector[v];
        state->extra.vector[v] = (pairs){0};
    }
    state->rejected = false;
}

static inline pairs join_words(pairs low, pairs high)
{
    return (low & UINT32_MAX) | high << 32;
}

/* The 64-bit word of each entry's draw number `step`. A Philox block holds two. */
static inline pairs word_at(const weighted_group *entries, weighted_layer *state, int v, uint32_t step)
{
    if (step % 2 && !state->rejected)
        return state->next_word.vector[v];
    const pairs number = state->extra.vector[v] + step;
    philox_blocks block =
        resume_philox(&entries->prefix[v], (number >> 1) + ((state->layer->layer + 1) << TS_LAYER_SHIFT));
    finish_philox(&block, 1, &entries->keys);
    const pairs first = join_words(block.word[0], block.word[1]), second = join_words(block.word[2], block.word[3]);
    state->next_word.vector[v] = second;
    return first ^ ((first ^ second) & -(number & 1));
}

__attribute__((noinline)) static void redraw_point(const weighted_group *entries, weighted_layer *state, int e,
                                                   uint32_t step)
{
    ts_word_stream words = ts_main_words(&entries->sampler->spec, entries->position[e], state->layer->layer);
    ts_skip_words(&words, 2 * (step + (uint32_t)state->extra.entry[e] + 1));
    state->point.entry[e] = ts_point_below(state->left.entry[e], &words);
    state->extra.entry[e] = words.used / 2 - 1 - step;
    state->rejected = true;
}

/* Lemire's method, on products that are put together from those of 32-bit halves. */
static inline void draw_points(const weighted_group *entries, weighted_layer *state, uint32_t step)
{
    group_values low;
    uint32_t doubtful = 0;
    for (int v = 0; v < VECTORS; v++) {
        const pairs word = word_at(entries, state, v, step), range = state->left.vector[v];
        const pairs bottom = multiply(word, range);
        const pairs cross = multiply(word >> 32, range) + (bottom >> 32);
        const pairs middle = multiply(word, range >> 32) + (cross & UINT32_MAX);
        state->point.vector[v] = multiply(word >> 32, range >> 32) + (cross >> 32) + (middle >> 32);
        low.vector[v] = join_words(bottom, middle);
        doubtful |= pairs_below(low.vector[v], range) << v * PAIRS;
    }
    uint32_t rejected = 0;
    for (; doubtful; doubtful &= doubtful - 1) {
        const int e = __builtin_ctz(doubtful);
        rejected |= (uint32_t)(low.entry[e] < -state->left.entry[e] % state->left.entry[e]) << e;
    }
    for (; rejected; rejected &= rejected - 1)
        redraw_point(entries, state, __builtin_ctz(rejected), step);
}

/* Moves each point past the nodes that were cut out before it. On the way, the last cut closes up those after it. */
static inline void skip_cuts(weighted_layer *state, const group_values *last_point, uint32_t step)
{
    enum { AT_ONCE = 4 };
    cut_node *const last = state->cuts + step;
    for (int first = 0; first < VECTORS; first += AT_ONCE) {
        signed_pairs point[AT_ONCE];
        pairs whole[AT_ONCE];
#pragma GCC unroll 4
        for (int i = 0, v = first; i < AT_ONCE; i++, v++) {
            point[i] = (signed_pairs)state->point.vector[v];
            whole[i] =
                (pairs)point[i] + (last->length.vector[v] & ~(pairs)((signed_pairs)last->gap.vector[v] > point[i]));
        }
        for (cut_node *cut = state->cuts; cut < last; cut++) {
#pragma GCC unroll 4
            for (int i = 0, v = first; i < AT_ONCE; i++, v++) {
                pairs gap = cut->gap.vector[v];
                gap -= last->length.vector[v] & (pairs)((signed_pairs)gap > (signed_pairs)last_point->vector[v]);
                cut->gap.vector[v] = gap;
                whole[i] += cut->length.vector[v] & ~(pairs)((signed_pairs)gap > point[i]);
            }
        }
#pragma GCC unroll 4
        for (int i = 0; i < AT_ONCE; i++)
            state->whole.vector[first + i] = whole[i];
    }
}

/* Narrows each point down to the nodes from `place` to `place + beyond`. */
static inline void read_guides(weighted_layer *state)
{
    const ts_distribution cdf = state->cdf;
    const bool cached = state->layer->size <= TS_CACHED_NODES;
    uint32_t crowded = 0;
#pragma GCC unroll 4
    for (int e = GROUP - 1; e >= 0; e--) {
        const uint32_t *guide = cdf.guides + (state->whole.entry[e] >> cdf.shift);
        const uint32_t first = guide[0], last = guide[1];
        state->place[e] = first;
        state->beyond[e] = last - first;
        crowded += crowded + (last - first > 1);
        if (!cached) {
            ts_prefetch(cdf.starts + first);
            ts_prefetch(cdf.starts + last + 1);
        }
    }
    state->crowded = crowded;
}

/* Halves the ranges that are longer than two nodes, all side by side, so that their reads overlap. */
static inline void search_crowded(weighted_layer *state)
{
    const uint64_t *starts = state->cdf.starts;
    for (uint32_t crowded = state->crowded; crowded;)
        for (uint32_t rest = crowded; rest; rest &= rest - 1) {
            const int e = __builtin_ctz(rest);
            const uint32_t half = (state->beyond[e] + 1) / 2;
            state->place[e] += half & -(uint32_t)(starts[state->place[e] + half] <= state->whole.entry[e]);
            state->beyond[e] /= 2;
            crowded ^= (uint32_t)(state->beyond[e] <= 1) << e;
        }
}

static inline void cut_negatives(const weighted_group *entries, weighted_layer *state, uint32_t step)
{
    const uint64_t *starts = state->cdf.starts;
    const uint32_t base = state->layer->base;
    const int64_t column = (int64_t)state->layer->column + entries->sampler->spec.positives + step;
    cut_node *cut = state->cuts + step + 1;
    search_crowded(state);
#pragma GCC unroll 4
    for (int e = 0; e < GROUP; e++) {
        uint64_t place = state->place[e];
        place += starts[place + 1] <= state->whole.entry[e];
        cut->gap.entry[e] = starts[place];
        cut->length.entry[e] = starts[place + 1];
        entries->out[e][column] = (base + (uint32_t)place) & state->real[e];
    }
}

/* cut_negatives left the node's two ends on the whole line. */
static inline void shorten_line(weighted_layer *state, uint32_t step)
{
    cut_node *cut = state->cuts + step;
    for (int v = 0; v < VECTORS; v++) {
        cut->length.vector[v] -= cut->gap.vector[v];
        cut->gap.vector[v] -= state->whole.vector[v] - state->point.vector[v];
        state->left.vector[v] -= cut->length.vector[v];
    }
}

static inline void pick_points(const weighted_group *entries, weighted_layer *state, uint32_t step)
{
    if (step > 0)
        shorten_line(state, step);
    const group_values last_point = state->point;
    draw_points(entries, state, step);
    skip_cuts(state, &last_point, step);
    const ts_distribution cdf = state->cdf;
    if (state->layer->size > TS_CACHED_NODES)
#pragma GCC unroll 4
        for (int e = 0; e < GROUP; e++)
            ts_prefetch(cdf.guides + (state->whole.entry[e] >> cdf.shift));
}

/* `layers` is sorted by falling negatives. */
static void draw_weighted_group(const weighted_group *entries, weighted_layer *layers, int count)
{
    for (int i = 0; i < count; i++)
        cut_positives(entries, layers + i);
    for (uint32_t step = 0;; step++) {
        while (count > 0 && layers[count - 1].layer->negatives <= step)
            count--;
        if (count == 0)
            return;
        /* Each pass runs a layer or two behind the one before, so that arithmetic fills the wait for memory. */
        for (int i = 0; i < count + 2; i++) {
            if (i < count)
                pick_points(entries, layers + i, step);
            if (i >= 1 && i <= count)
                read_guides(layers + i - 1);
            if (i >= 2)
                cut_negatives(entries, layers + i - 2, step);
        }
    }
}

static int lay_out_layers(const ts_sampler *sampler, void *space)
{
    weighted_layer *layers = space;
    const ts_sampled_layer *order[TS_MAX_LAYERS];
    int count = 0;
    for (const ts_sampled_layer *layer = sampler->layer; layer < sampler->layer + sampler->layers; layer++) {
        if (layer->method != TS_SCAN_CUTS)
            continue;
        int at = count++;
        for (; at > 0 && order[at - 1]->negatives <= layer->negatives; at--)
            order[at] = order[at - 1];
        order[at] = layer;
    }
    cut_node *cuts = (cut_node *)(layers + count);
    for (int i = 0; i < count; cuts += order[i++]->negatives + 1) {
        layers[i].layer = order[i];
        layers[i].cdf = ts_distribution_of(sampler->cumulative, &sampler->tree, order[i]->layer);
        layers[i].cuts = cuts;
    }
    return count;
}

static bool draw_weighted_in_lanes(const ts_sampler *sampler, const ts_sample_chunk *chunk, void *space)
{
    weighted_layer *layers = space;
    const int count = lay_out_layers(sampler, space);
    weighted_group entries;
    entries.sampler = sampler;
    schedule_keys(&entries.keys, sampler->spec.seed);
    bool padded = false;
    for (int64_t first = 0; first < chunk->entries.count; first += GROUP) {
        load_weighted_group(&entries, chunk, first);
        for (int i = 0; i < count; i++)
            padded |= find_positives(&entries, layers + i);
        draw_weighted_group(&entries, layers, count);
        ts_prefetch_paths(&sampler->tree, chunk, first, GROUP);
    }
    return padded;
}
