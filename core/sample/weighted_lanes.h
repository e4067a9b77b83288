/* Weighted draws with an entry in each pair of lanes. Private to lanes.h, which says what the vectors are.
 *
 * A chunk is drawn layer by layer, so that one layer's tables have the caches and the TLB to themselves. A draw reads a
 * guide and then some starts, and the entry's next draw needs the result. So a few groups of entries take each step
 * together, in short passes whose reads are independent, each prefetching for the next. */
#pragma once

#include "core/sample/kernel.h"
#include "core/sample/path_lanes.h"
#include "core/sample/philox_lanes.h"
#include "core/sample/tile_lanes.h"

#include <string.h>

enum { GROUP = TS_WEIGHTED_GROUP, PAIRS = LANES / 2, VECTORS = GROUP / PAIRS };

/* A number for each entry of a group. */
typedef union {
    pairs vector[VECTORS];
    uint64_t entry[GROUP];
} group_values;

typedef union {
    lanes vector[GROUP / LANES];
    uint32_t entry[GROUP];
} group_places;

/* A node that is cut out of the line. */
typedef struct {
    union {
        group_values word;  /* until the node is drawn */
        group_values start; /* on the line as the cuts before it had left it */
    };
    group_values length;
    group_places place; /* at first, its bucket's guide */
} cut_node;

_Static_assert(sizeof(cut_node) == TS_WEIGHTED_CUT_BYTES && sizeof(group_places) == TS_WEIGHTED_PATH_BYTES,
               "the sampler provides the space");

/* The draws of up to GROUP entries in one layer. Lanes past the last entry repeat it. */
typedef struct {
    group_values left;        /* the length of what is left of the line */
    group_values point;       /* on what is left */
    group_values whole;       /* the same point on the whole line */
    group_values bucket;      /* of that */
    uint64_t ends[GROUP][2];  /* of the node that was found last */
    uint32_t rejected[GROUP]; /* 64-bit words */
    int64_t position[GROUP];
    cut_node *cuts; /* the positive, then the negatives */
} weighted_group;

/* What all groups share while they draw in a layer. */
typedef struct {
    key_schedule keys;
    const ts_sampler *sampler;
    ts_distribution cdf;
    ts_sampled_layer layer;
    bool large; /* so that its reads are worth prefetching */
} weighted_layer;

/* Padding is drawn as if it were the first node, and masked at the end. */
static inline void find_positives(const weighted_layer *in, weighted_group *group, const group_places *path)
{
    group_places *place = &group->cuts->place;
    for (int v = 0; v < GROUP / LANES; v++)
        place->vector[v] = path->vector[v] + (path->vector[v] >> 31);
    const uint64_t *starts = in->cdf.starts;
    if (in->large)
#pragma GCC unroll 32
        for (int e = 0; e < GROUP; e++)
            ts_prefetch(starts + place->entry[e]);
}

/* A Philox block holds the 64-bit words of two draws. */
static inline void draw_words(const weighted_layer *in, weighted_group *group)
{
    const ts_sampling *spec = &in->sampler->spec;
    cut_node *const first = group->cuts + 1, *const end = first + in->layer.negatives;
    for (int v = 0; v < VECTORS; v += 2) {
        pairs position[2], last_word = (pairs)splat((in->layer.layer + 1) << TS_LAYER_SHIFT);
        memcpy(position, group->position + v * PAIRS, sizeof position);
        philox_prefix prefix[2];
        for (int i = 0; i < 2; i++)
            prefix[i] = start_philox(position[i] + (uint64_t)spec->first_position, spec->epoch, &in->keys);
        for (cut_node *cut = first; cut < end; cut += 2, last_word += 1) {
            philox_blocks blocks[2] = {resume_philox(&prefix[0], last_word), resume_philox(&prefix[1], last_word)};
            finish_philox(blocks, 2, &in->keys);
            for (int i = 0; i < 2; i++) {
                cut[0].word.vector[v + i] = join_words(blocks[i].word[0], blocks[i].word[1]);
                cut[1].word.vector[v + i] = join_words(blocks[i].word[2], blocks[i].word[3]);
            }
        }
    }
    memset(group->rejected, 0, sizeof group->rejected);
}

static inline void cut_positives(const weighted_layer *in, weighted_group *group)
{
    const uint64_t *starts = in->cdf.starts, total = starts[in->layer.size];
    cut_node *cut = group->cuts;
#pragma GCC unroll 32
    for (int e = 0; e < GROUP; e++) {
        const uint64_t *ends = starts + cut->place.entry[e], start = ends[0], length = ends[1] - start;
        cut->start.entry[e] = start;
        cut->length.entry[e] = length;
        group->left.entry[e] = total - length;
    }
}

/* Lemire's rejection, for one entry. Each word that it rejects moves the entry's later words up by one. */
__attribute__((noinline)) static void pick_point_exactly(const weighted_layer *in, weighted_group *group, cut_node *cut,
                                                         int e)
{
    cut_node *const last = group->cuts + in->layer.negatives;
    const uint64_t range = group->left.entry[e];
    for (const uint64_t surplus = -range % range; cut->word.entry[e] * range < surplus;) {
        for (cut_node *later = cut; later < last; later++)
            later->word.entry[e] = later[1].word.entry[e];
        ts_word_stream words = ts_main_words(&in->sampler->spec, group->position[e], in->layer.layer);
        ts_skip_words(&words, 2 * (in->layer.negatives + group->rejected[e]++));
        last->word.entry[e] = ts_next_long_word(&words);
    }
    group->point.entry[e] = (uint64_t)((__uint128_t)cut->word.entry[e] * range >> 64);
}

/* Puts each product of a word and its range together from those of their halves. A word can only be one to reject if
 * the product's lower half is below the range, which their upper 32 bits nearly always rule out. */
static inline void pick_points(const weighted_layer *in, weighted_group *group, cut_node *cut)
{
    uint32_t certain = 0;
    for (int v = 0; v < VECTORS; v++) {
        const pairs word = cut->word.vector[v], range = group->left.vector[v];
        const pairs cross = multiply(word >> 32, range) + (multiply(word, range) >> 32);
        const pairs middle = multiply(word, range >> 32) + (cross & UINT32_MAX);
        group->point.vector[v] = multiply(word >> 32, range >> 32) + (cross >> 32) + (middle >> 32);
        certain |= pairs_below(range >> 32, middle & UINT32_MAX) << v * PAIRS;
    }
    for (uint32_t doubtful = ~certain; doubtful; doubtful &= doubtful - 1)
        pick_point_exactly(in, group, cut, __builtin_ctz(doubtful));
}

/* Moves each point back to the whole line, by undoing the cuts from the last to the first. */
static inline void undo_cuts(const weighted_layer *in, weighted_group *group, const cut_node *cut)
{
    enum { AT_ONCE = VECTORS < 8 ? VECTORS : 8 };
    const ts_distribution cdf = in->cdf;
    for (int first = 0; first < VECTORS; first += AT_ONCE) {
        pairs point[AT_ONCE];
#pragma GCC unroll 8
        for (int i = 0; i < AT_ONCE; i++)
            point[i] = group->point.vector[first + i];
        for (const cut_node *before = cut; before > group->cuts;) {
            before--;
#pragma GCC unroll 8
            for (int i = 0; i < AT_ONCE; i++)
                point[i] = skip_length(point[i], before->start.vector[first + i], before->length.vector[first + i]);
        }
#pragma GCC unroll 8
        for (int i = 0; i < AT_ONCE; i++) {
            group->whole.vector[first + i] = point[i];
            group->bucket.vector[first + i] = point[i] >> cdf.shift;
        }
    }
    if (in->large)
#pragma GCC unroll 32
        for (int e = 0; e < GROUP; e++)
            ts_prefetch(cdf.guides + group->bucket.entry[e]);
}

static inline void read_guides(const weighted_layer *in, const weighted_group *group, cut_node *cut)
{
    const ts_distribution cdf = in->cdf;
#pragma GCC unroll 32
    for (int e = 0; e < GROUP; e++) {
        const uint32_t place = cut->place.entry[e] = cdf.guides[group->bucket.entry[e]];
        ts_prefetch(cdf.starts + place);
        ts_prefetch(cdf.starts + place + TS_WINDOW);
    }
}

/* A point is nearly always within TS_WINDOW nodes of its guide. */
TS_SPECIALISED void search_windows(const weighted_layer *in, weighted_group *group, cut_node *cut, bool guides_read)
{
    const ts_distribution cdf = in->cdf;
#pragma GCC unroll 32
    for (int e = 0; e < GROUP; e++) {
        uint64_t place = guides_read ? cut->place.entry[e] : cdf.guides[group->bucket.entry[e]];
        place += count_up_to(cdf.starts + place, group->whole.entry[e]) - 1;
        memcpy(group->ends[e], cdf.starts + place, sizeof group->ends[e]);
        cut->place.entry[e] = (uint32_t)place;
    }
}

/* Cuts out the nodes that were found, and then mends the entries whose point was beyond its window. */
static inline void cut_negatives(const weighted_layer *in, weighted_group *group, cut_node *cut)
{
    group_values start, end;
    for (int e = 0; e < GROUP; e++) {
        start.entry[e] = group->ends[e][0];
        end.entry[e] = group->ends[e][1];
    }
    uint32_t found = 0;
    for (int v = 0; v < VECTORS; v++) {
        const pairs length = end.vector[v] - start.vector[v], whole = group->whole.vector[v];
        found |= pairs_below(whole, end.vector[v]) << v * PAIRS;
        cut->start.vector[v] = start.vector[v] - (whole - group->point.vector[v]);
        cut->length.vector[v] = length;
        group->left.vector[v] -= length;
    }
    for (uint32_t beyond = ~found; beyond; beyond &= beyond - 1) {
        const int e = __builtin_ctz(beyond);
        cut->place.entry[e] = ts_place_at(in->cdf, group->whole.entry[e]);
        const uint64_t *ends = in->cdf.starts + cut->place.entry[e], length = ends[1] - ends[0];
        group->left.entry[e] += cut->length.entry[e] - length;
        cut->start.entry[e] += ends[0] - group->ends[e][0];
        cut->length.entry[e] = length;
    }
}

/* Draws for `count` groups, whose paths in this layer are given. */
static void draw_groups(const weighted_layer *in, weighted_group *groups, const group_places *paths, int64_t count)
{
    weighted_group *const end = groups + count;
    for (weighted_group *group = groups; group < end; group++) {
        find_positives(in, group, paths++);
        draw_words(in, group);
    }
    for (weighted_group *group = groups; group < end; group++)
        cut_positives(in, group);
    for (uint32_t step = 1; step <= in->layer.negatives; step++) {
        for (weighted_group *group = groups; group < end; group++)
            pick_points(in, group, group->cuts + step);
        for (weighted_group *group = groups; group < end; group++)
            undo_cuts(in, group, group->cuts + step);
        if (in->large) {
            for (weighted_group *group = groups; group < end; group++)
                read_guides(in, group, group->cuts + step);
            for (weighted_group *group = groups; group < end; group++)
                search_windows(in, group, group->cuts + step, true);
        } else {
            for (weighted_group *group = groups; group < end; group++)
                search_windows(in, group, group->cuts + step, false);
        }
        for (weighted_group *group = groups; group < end; group++)
            cut_negatives(in, group, group->cuts + step);
    }
}

static inline void load_positions(weighted_group *group, ts_positives entries, int64_t first)
{
    if (first + GROUP <= entries.count)
        memcpy(group->position, entries.positions + first, sizeof group->position);
    else
        for (int e = 0; e < GROUP; e++)
            group->position[e] = entries.positions[ts_min(first + e, entries.count - 1)];
}

static inline void write_group(const weighted_layer *in, const weighted_group *group, const group_places *path,
                               const ts_sample_chunk *chunk, int64_t first, lanes *tile)
{
    const ts_sampled_layer layer = in->layer;
    const cut_node *cuts = group->cuts + !in->sampler->spec.positives;
    for (int v = 0; v < GROUP / LANES && first < chunk->entries.count; v++, first += LANES) {
        const lanes real = (path->vector[v] >> 31) - 1;
        for (uint32_t slot = 0; slot < layer.slots; slot++)
            tile[slot] = (cuts[slot].place.vector[v] + layer.base) & real;
        write_tile(in->sampler, chunk, first, layer.column, tile, layer.slots);
    }
}

/* `paths` has one for each of the chunk's groups. */
static void draw_weighted_layer(const weighted_layer *in, const ts_sample_chunk *chunk, const group_places *paths,
                                cut_node *cuts)
{
    weighted_group groups[TS_WEIGHTED_GROUPS];
    for (int64_t g = 0; g < TS_WEIGHTED_GROUPS; g++)
        groups[g].cuts = cuts + g * (in->layer.negatives + 2);
    lanes tile[TS_TILE];
    clear_tile(tile);
    const int64_t all = ts_divide_up(chunk->entries.count, GROUP);
    for (int64_t first = 0; first < all; first += TS_WEIGHTED_GROUPS) {
        const int64_t count = ts_min(TS_WEIGHTED_GROUPS, all - first);
        for (int64_t g = 0; g < count; g++)
            load_positions(&groups[g], chunk->entries, (first + g) * GROUP);
        draw_groups(in, groups, paths + first, count);
        for (int64_t g = 0; g < count; g++)
            write_group(in, &groups[g], &paths[first + g], chunk, (first + g) * GROUP, tile);
    }
}

/* Fills `paths`, which is [sampled layers, groups]. Returns whether any has padding. */
static bool load_chunk_paths(const ts_sampler *sampler, const ts_sample_chunk *chunk, int64_t groups,
                             group_places *paths)
{
    lanes path[TS_MAX_LAYERS], places = {0};
    for (int64_t first = 0; first < groups * GROUP; first += LANES) {
        int32_t rows[LANES];
        for (int lane = 0; lane < LANES; lane++)
            rows[lane] = chunk->entries.rows[ts_min(first + lane, chunk->entries.count - 1)];
        load_paths(&sampler->tree.paths, rows, path);
        ts_prefetch_paths(&sampler->tree, chunk, first, LANES);
        for (int i = 0; i < sampler->layers; i++)
            places |= paths[i * groups + first / GROUP].vector[first % GROUP / LANES] = path[sampler->layer[i].layer];
    }
    return has_padding(places);
}

static bool draw_weighted_in_lanes(const ts_sampler *sampler, const ts_sample_chunk *chunk, void *space)
{
    const int64_t groups = ts_divide_up(chunk->entries.count, GROUP);
    group_places *paths = space;
    const bool padded = load_chunk_paths(sampler, chunk, groups, paths);
    weighted_layer in = {.sampler = sampler};
    schedule_keys(&in.keys, sampler->spec.seed);
    for (int i = 0; i < sampler->layers; i++) {
        if (sampler->layer[i].method != TS_SCAN_CUTS)
            continue;
        in.layer = sampler->layer[i];
        in.cdf = ts_distribution_of(sampler->cumulative, &sampler->tree, in.layer.layer);
        in.large = in.layer.size > TS_CACHED_NODES;
        draw_weighted_layer(&in, chunk, paths + i * groups, (cut_node *)(paths + sampler->layers * groups));
    }
    return padded;
}
