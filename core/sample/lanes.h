/* The sampler with an entry in each vector lane, written once for every instruction set.
 *
 * The file that includes it defines LANES, the vectors `lanes` (of uint32) and `pairs` (of uint64), and:
 *
 *     multiply(a, b)             the full products of the low halves of two pairs
 *     high_halves(even, odd)     their high halves, alternating
 *     min_lanes(a, b)            the smaller of each lane
 *     any_below(a, bound)        whether an even lane is below the bound
 *     pairs_below(a, bound)      a bit for each pair that is below its bound; both are below 2^63
 *     replace(a, old, with)      `with` wherever `a` equals `old`, and otherwise `a`
 *     skip(a, gap)               `a`, plus one wherever it is at least `gap`; both are below 2^31
 *     skip_length(a, start, by)  `a`, plus `by` in each pair that is at least `start`; both are below 2^63
 *     count_up_to(starts, point) how many of TS_WINDOW rising starts are at most the point; the first is
 *     zip(a, b, both)            from every 128 bits of the two, their first pairs and their second pairs
 *     load_quads(rows)           four numbers from each of rows[0], rows[4] and so on
 *     transpose(from, to)        of LANES vectors
 *     store_first(to, a, count)  writes that many lanes
 */
#pragma once

#include "core/sample/interleave.h"
#include "core/sample/path_lanes.h"
#include "core/sample/philox_lanes.h"
#include "core/sample/tile_lanes.h"
#include "core/sample/weighted_lanes.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the even lane of a pair is its low half");

enum { TOGETHER = 8 /* draws that walk back side by side, in registers */ };

typedef int32_t signed_lanes __attribute__((vector_size(sizeof(lanes))));

/* The picks of an entry that is drawn by itself. Only here is a lane a step, and not an entry. */
static void pick_single(const ts_sampling *sampling, const ts_sampled_layer *layer, int64_t position, uint32_t *picks)
{
    const ts_word_stream stream = ts_main_words(sampling, position, layer->layer);
    ts_word_stream spare = ts_spare_words(sampling, position, layer->layer);
    const uint32_t *counter = stream.counter.word, steps = layer->negatives, others = layer->size - 1;
    key_schedule keys;
    schedule_keys(&keys, stream.seed);
    const philox_prefix prefix =
        start_philox((pairs){0} + ((uint64_t)counter[1] << 32 | counter[0]), counter[2], &keys);
    pairs last_word = (pairs)splat(counter[3]);
    lanes step;
    for (uint32_t i = 0; i < LANES; i++)
        step[i] = i;
    for (uint32_t i = 0; i < LANES / 2; i++) /* blocks are dealt to the lanes so that zip leaves them in order */
        last_word[i] += i / 2 + i % 2 * (LANES / 4);
    for (uint32_t j = 0; j < steps; last_word += LANES / 2) {
        philox_blocks state = resume_philox(&prefix, last_word);
        finish_philox(&state, 1, &keys);
        pairs words[2];
        zip(join_words(state.word[0], state.word[1]), join_words(state.word[2], state.word[3]), words);
        for (int half = 0; half < 2; half++, j += LANES, step += LANES) {
            const pairs range = (pairs)(others - step);
            const pairs even = multiply(words[half], range), odd = multiply(words[half] >> 32, range >> 32);
            const lanes picked = high_halves(even, odd) + step;
            memcpy(picks + j, &picked, sizeof picked);
            if (__builtin_expect(any_below(min_lanes((lanes)even, (lanes)odd), splat(others)), 0))
                for (uint32_t i = j; i < j + LANES && i < steps; i++)
                    picks[i] = i + ts_word_below(((lanes)words[half])[i - j], others - i, &spare);
        }
    }
}

/* Up to LANES entries. Lanes past the last repeat it. */
typedef struct {
    key_schedule keys;
    philox_prefix even, odd;
    lanes path[TS_MAX_LAYERS];
    int64_t position[LANES];
    const ts_sampler *sampler;
} group;

static void load_group(group *entries, ts_positives positives, int64_t first)
{
    const ts_sampler *sampler = entries->sampler;
    int32_t rows[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        const int64_t i = ts_min(first + lane, positives.count - 1);
        rows[lane] = positives.rows[i];
        entries->position[lane] = positives.positions[i];
    }
    pairs even = {0}, odd = {0};
    for (int lane = 0; lane < LANES; lane += 2) {
        even[lane / 2] = (uint64_t)(sampler->spec.first_position + entries->position[lane]);
        odd[lane / 2] = (uint64_t)(sampler->spec.first_position + entries->position[lane + 1]);
    }
    entries->even = start_philox(even, sampler->spec.epoch, &entries->keys);
    entries->odd = start_philox(odd, sampler->spec.epoch, &entries->keys);
    load_paths(&sampler->tree.paths, first + LANES <= positives.count ? positives.rows + first : rows, entries->path);
}

/* Picks again from step `first`, one by one, in the pairs of lanes where a word of that block may have to be rejected.
 * `spent` counts each lane's spare words. */
__attribute__((cold, noinline)) static void pick_exactly(const group *entries, const ts_sampled_layer *layer,
                                                         uint32_t first, lanes lowest, lanes *picks, lanes *spent)
{
    for (int lane = 0; lane < LANES; lane++) {
        if (lowest[lane & ~1] >= layer->size)
            continue;
        ts_word_stream stream = ts_main_words(&entries->sampler->spec, entries->position[lane], layer->layer);
        ts_word_stream spare = ts_spare_words(&entries->sampler->spec, entries->position[lane], layer->layer);
        ts_skip_words(&stream, first);
        ts_skip_words(&spare, (*spent)[lane]);
        for (uint32_t j = first; j < first + 4 && j < layer->negatives; j++)
            picks[j][lane] = layer->base + j + ts_word_below(ts_next_word(&stream), layer->size - 1 - j, &spare);
        (*spent)[lane] = spare.used;
    }
}

/* How far a layer's shuffle has got, the same in every lane. Positions are counted from the layer's base. */
typedef struct {
    lanes last_word, step, range;
} progress;

/* Picks for `count` steps, whose words are one Philox block. Returns, in the even lanes, the lowest of each pair's
 * products modulo 2^32: a word can only be one to reject if that is below the range. */
TS_SPECIALISED lanes pick_block(const group *entries, progress *at, int count, lanes *picks)
{
    philox_blocks state[2] = {resume_philox(&entries->even, (pairs)at->last_word),
                              resume_philox(&entries->odd, (pairs)at->last_word)};
    finish_philox(state, 2, &entries->keys);
    lanes lowest = {0};
#pragma GCC unroll 4
    for (int w = 0; w < count; w++, at->step += 1, at->range -= 1) {
        const pairs even = multiply(state[0].word[w], (pairs)at->range);
        const pairs odd = multiply(state[1].word[w], (pairs)at->range);
        const lanes lower = min_lanes((lanes)even, (lanes)odd);
        lowest = w == 0 ? lower : min_lanes(lowest, lower);
        picks[w] = high_halves(even, odd) + at->step;
    }
    at->last_word += 1;
    return lowest;
}

/* Writes the position that each step of a layer's shuffle picks. */
TS_SPECIALISED void pick_steps(const group *entries, const ts_sampled_layer *layer, uint32_t steps,
                               lanes *restrict picks, pending_writes *pending)
{
    const lanes size = splat(layer->size);
    progress at = {splat((layer->layer + 1) << TS_LAYER_SHIFT), splat(layer->base), size - 1};
    lanes spent = {0};
    for (uint32_t j = 0; j < steps; j += 4) {
        const lanes lowest = steps - j >= 4   ? pick_block(entries, &at, 4, picks + j)
                             : steps - j == 3 ? pick_block(entries, &at, 3, picks + j)
                             : steps - j == 2 ? pick_block(entries, &at, 2, picks + j)
                                              : pick_block(entries, &at, 1, picks + j);
        if (__builtin_expect(any_below(lowest, size), 0))
            pick_exactly(entries, layer, j, lowest, picks, &spent);
        write_some(pending);
    }
}

/* A group's paths in one layer. */
typedef struct {
    lanes base, positive;
    lanes real; /* all ones, but 0 for padding */
} nodes;

/* The shuffle leaves the positive out, so the nodes after it are one further on. */
static inline lanes slot_for(lanes value, nodes own)
{
    return skip(value, own.positive) & own.real;
}

/* Turns `count` picks into slots, by following each back through the earlier swaps to where its value began. */
TS_SPECIALISED void walk_back(lanes *picks, uint32_t first, uint32_t count, nodes own)
{
    lanes at[TOGETHER], step = own.base + (first + count - 1);
#pragma GCC unroll 8
    for (uint32_t back = 1; back <= count; back++, step -= 1) {
        const uint32_t i = count - back;
        at[i] = picks[first + i];
#pragma GCC unroll 8
        for (uint32_t j = i + 1; j < count; j++)
            at[j] = replace(at[j], at[i], step);
    }
    for (uint32_t i = first; i-- > 0; step -= 1) {
#pragma GCC unroll 8
        for (uint32_t j = 0; j < count; j++)
            at[j] = replace(at[j], picks[i], step);
    }
#pragma GCC unroll 8
    for (uint32_t j = 0; j < count; j++)
        picks[first + j] = slot_for(at[j], own);
}

/* Writes a vector for each of a layer's slots. `steps` is its number of negatives. */
TS_SPECIALISED void draw_steps(const group *entries, const ts_sampled_layer *layer, uint32_t steps, lanes *slots,
                               pending_writes *pending)
{
    lanes *picks = slots + entries->sampler->spec.positives;
    pick_steps(entries, layer, steps, picks, pending);
    const lanes base = splat(layer->base), place = entries->path[layer->layer];
    const nodes own = {base, base + place, (lanes)((signed_lanes)~place >> 31)};
    if (picks != slots)
        *slots = own.positive & own.real;
    if (steps > 4 && layer->method == TS_CHECK_AFTER) {
        for (uint32_t j = 0; j < steps; j++)
            picks[j] = slot_for(picks[j], own);
        return;
    }
    for (; steps >= TOGETHER; steps -= TOGETHER)
        walk_back(picks, steps - TOGETHER, TOGETHER, own);
#pragma GCC unroll 8
    for (uint32_t count = 1; count < TOGETHER; count++) /* a copy for each count keeps its picks in registers */
        if (steps == count)
            walk_back(picks, 0, count, own);
}

/* With few negatives, loops and tests would cost as much as the draws, so each such count has a copy. */
static inline void draw_layer(const group *entries, const ts_sampled_layer *layer, lanes *slots,
                              pending_writes *pending)
{
#pragma GCC unroll 8
    for (uint32_t steps = 1; steps <= 8; steps++)
        if (layer->negatives == steps)
            draw_steps(entries, layer, steps, slots, pending);
    if (layer->negatives == 0 || layer->negatives > 8)
        draw_steps(entries, layer, layer->negatives, slots, pending);
}

static bool draw_in_lanes(const ts_sampler *sampler, ts_sample_chunk *chunk)
{
    const ts_sampled_layer *const end = sampler->layer + sampler->layers;
    pending_writes pending = plan_writes(sampler, chunk);
    group entries;
    entries.sampler = sampler;
    schedule_keys(&entries.keys, sampler->spec.seed);
    lanes tile[TS_TILE], places = {0};
    clear_tile(tile);
    for (int64_t first = 0; first < chunk->entries.count; first += LANES) {
        load_group(&entries, chunk->entries, first);
        ts_prefetch_paths(&sampler->tree, chunk, first, LANES);
        for (const ts_sampled_layer *layer = sampler->layer; layer < end;) {
            if (layer->method == TS_ONE_BY_ONE) {
                layer++;
                continue;
            }
            const uint32_t column = layer->column;
            uint32_t filled = 0;
            for (; layer < end && layer->method != TS_ONE_BY_ONE && filled + layer->slots <= TS_TILE; layer++) {
                draw_layer(&entries, layer, tile + filled, &pending);
                places |= entries.path[layer->layer];
                filled += layer->slots;
            }
            write_tile(sampler, chunk, first, column, tile, filled);
        }
    }
    chunk->writer = pending.writer;
    return has_padding(places);
}
