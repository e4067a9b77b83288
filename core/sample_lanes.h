/* The sampler with an entry in each vector lane, written once for every instruction set.
 *
 * The file that includes it defines LANES, NARROW, the vectors `lanes` (of uint32) and `pairs` (of uint64), and:
 *
 *     multiply(a, b)             the full products of the low halves of two pairs
 *     weave(even, odd)           their high halves, alternating
 *     any_below(a, b, bound)     whether a low half of either is below the bound
 *     replace(a, old, fresh)     `a`, with `fresh` wherever it equals `old`
 *     zip(a, b, both)            from every 128 bits of the two, their first pairs and their second pairs
 *     transpose(from, to)        of LANES vectors
 *     store_first(to, a, count)  writes that many lanes
 */
#pragma once

#include "core/sample_kernel.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the even lane of a pair is its low half");

enum { TOGETHER = 8 /* draws that walk back side by side, in registers */ };

typedef int32_t signed_lanes __attribute__((vector_size(sizeof(lanes))));

static inline lanes each(uint32_t value)
{
    return (lanes){0} + value;
}

/* Half a vector of Philox states. Only the low half of each pair matters, so products need no masking. */
typedef struct {
    pairs word[4];
} blocks;

typedef struct {
    pairs key[TS_ROUNDS][2];
} schedule;

static void schedule_keys(schedule *keys, philox4x32_key_t key)
{
    for (uint32_t round = 0; round < TS_ROUNDS; round++) {
        keys->key[round][0] = (pairs)each(key.v[0] + round * PHILOX_W32_0);
        keys->key[round][1] = (pairs)each(key.v[1] + round * PHILOX_W32_1);
    }
}

static inline blocks philox_round(blocks state, const pairs key[2])
{
    const pairs first = multiply(state.word[0], (pairs)each(PHILOX_M4x32_0));
    const pairs second = multiply(state.word[2], (pairs)each(PHILOX_M4x32_1));
    return (blocks){{second >> 32 ^ (state.word[1] ^ key[0]), second, first >> 32 ^ (state.word[3] ^ key[1]), first}};
}

/* What the first three rounds compute without the counter's last word: four of the fourteen products. An entry needs
 * it once for all its layers. */
typedef struct {
    pairs first, second, third[3];
} head_start;

static inline head_start start_philox(pairs position, uint32_t epoch, const schedule *keys)
{
    const blocks one = philox_round((blocks){{position, position >> 32, (pairs)each(epoch)}}, keys->key[0]);
    const blocks two = philox_round(one, keys->key[1]);
    const pairs product = multiply(two.word[2], (pairs)each(PHILOX_M4x32_1));
    return (head_start){one.word[2],
                        one.word[1] ^ keys->key[1][0],
                        {product >> 32 ^ keys->key[2][0], product, two.word[3] ^ keys->key[2][1]}};
}

static inline blocks finish_philox(const head_start *head, pairs last_word, const schedule *keys)
{
    const pairs second = multiply(head->first ^ last_word, (pairs)each(PHILOX_M4x32_1));
    const pairs third = multiply(second >> 32 ^ head->second, (pairs)each(PHILOX_M4x32_0));
    blocks state = {{head->third[0] ^ second, head->third[1], third >> 32 ^ head->third[2], third}};
#pragma GCC unroll 4
    for (int round = 3; round < TS_ROUNDS; round++)
        state = philox_round(state, keys->key[round]);
    return state;
}

static void fill_words(const ts_words *stream, uint32_t count, uint32_t *words)
{
    schedule keys;
    schedule_keys(&keys, stream->key);
    const uint32_t *counter = stream->counter.v;
    const head_start head = start_philox((pairs){0} + ((uint64_t)counter[1] << 32 | counter[0]), counter[2], &keys);
    pairs last_word = (pairs)each(counter[3]);
    /* Blocks are dealt to the lanes so that zip leaves them in order. */
    for (uint32_t i = 0; i < LANES / 2; i++)
        last_word[i] += i / 2 + i % 2 * (LANES / 4);
    for (uint32_t j = 0; j < count; j += 2 * LANES, last_word += LANES / 2) {
        const blocks state = finish_philox(&head, last_word, &keys);
        pairs both[2];
        zip((state.word[0] & UINT32_MAX) | state.word[1] << 32, (state.word[2] & UINT32_MAX) | state.word[3] << 32,
            both);
        memcpy(words + j, both, sizeof both);
    }
}

/* Up to LANES entries. Lanes past the last repeat it. */
typedef struct {
    schedule keys;
    head_start even, odd;
    lanes path[TS_MAX_LAYERS + 1];
    int64_t position[LANES];
    const ts_sampler *sampler;
    int count;
} group;

static void load_group(group *entries, ts_positives positives, int64_t first)
{
    const ts_sampler *sampler = entries->sampler;
    const int layers = sampler->tree.layers;
    const int32_t *paths[LANES];
    entries->count = (int)ts_min(LANES, positives.count - first);
    for (int lane = 0; lane < LANES; lane++) {
        const int64_t i = ts_min(first + lane, positives.count - 1);
        paths[lane] = sampler->tree.paths + (int64_t)positives.rows[i] * layers;
        entries->position[lane] = positives.positions[i];
    }
    pairs even = {0}, odd = {0};
    for (int lane = 0; lane < LANES; lane += 2) {
        even[lane / 2] = (uint64_t)(sampler->is.first_position + entries->position[lane]);
        odd[lane / 2] = (uint64_t)(sampler->is.first_position + entries->position[lane + 1]);
    }
    entries->even = start_philox(even, sampler->is.epoch, &entries->keys);
    entries->odd = start_philox(odd, sampler->is.epoch, &entries->keys);
    for (int layer = 0; layer < layers; layer += LANES) {
        lanes square[LANES];
        for (int lane = 0; lane < LANES; lane++)
            memcpy(&square[lane], paths[lane] + layer, sizeof(lanes));
        transpose(square, &entries->path[layer]);
    }
}

/* Draw j of every lane, one by one, for when a word may have to be rejected. `spent` counts each lane's spare words. */
__attribute__((cold, noinline)) static lanes pick_exactly(const group *entries, const ts_sampled_layer *layer,
                                                          uint32_t j, pairs even, pairs odd, lanes *spent)
{
    lanes picks;
    for (int lane = 0; lane < LANES; lane++) {
        ts_words spare = ts_spare_words(&entries->sampler->is, entries->position[lane], layer->layer);
        ts_skip_words(&spare, (*spent)[lane]);
        picks[lane] = ts_word_below((uint32_t)(lane % 2 ? odd : even)[lane / 2], layer->size - 1 - j, &spare);
        (*spent)[lane] = spare.used;
    }
    return picks;
}

/* Writes the position that each step of a layer's shuffle picks. */
static inline void pick_steps(const group *entries, const ts_sampled_layer *layer, lanes *restrict picks)
{
    const uint32_t steps = layer->negatives, others = layer->size - 1, tag = (layer->layer + 1) << TS_LAYER_SHIFT;
    lanes spent = {0};
    for (uint32_t j = 0; j < steps;) {
        const pairs last_word = (pairs)each(tag | j / 4);
        const blocks even = finish_philox(&entries->even, last_word, &entries->keys);
        const blocks odd = finish_philox(&entries->odd, last_word, &entries->keys);
#pragma GCC unroll 4
        for (int w = 0; w < 4; w++) {
            const lanes range = each(others - j);
            const pairs low = multiply(even.word[w], (pairs)range), high = multiply(odd.word[w], (pairs)range);
            const lanes picked = __builtin_expect(any_below(low, high, range), 0)
                                     ? pick_exactly(entries, layer, j, even.word[w], odd.word[w], &spent)
                                     : weave(low, high);
            picks[j] = picked + j;
            if (++j == steps)
                return;
        }
    }
}

/* Follows each picked position back through the earlier swaps, to where its value began. */
static inline void walk_back(lanes *picks, uint32_t steps)
{
    for (; steps >= TOGETHER; steps -= TOGETHER) {
        const uint32_t first = steps - TOGETHER;
        lanes at[TOGETHER], step = each(steps - 1);
#pragma GCC unroll 8
        for (int i = TOGETHER - 1; i >= 0; i--, step -= 1) {
            at[i] = picks[first + (uint32_t)i];
#pragma GCC unroll 8
            for (int j = i + 1; j < TOGETHER; j++)
                at[j] = replace(at[j], at[i], step);
        }
        for (uint32_t i = first; i-- > 0; step -= 1) {
#pragma GCC unroll 8
            for (int j = 0; j < TOGETHER; j++)
                at[j] = replace(at[j], picks[i], step);
        }
#pragma GCC unroll 8
        for (uint32_t j = 0; j < TOGETHER; j++)
            picks[first + j] = at[j];
    }
    for (uint32_t j = steps; j-- > 1;) {
        lanes at = picks[j], step = each(j - 1);
        for (uint32_t i = j; i-- > 0; step -= 1)
            at = replace(at, picks[i], step);
        picks[j] = at;
    }
}

/* Writes a vector for each of a layer's slots, and returns all ones in the lanes whose path is padding. */
static inline lanes draw_layer(const group *entries, const ts_sampled_layer *layer, lanes *slots)
{
    const signed_lanes positive = (signed_lanes)entries->path[layer->layer];
    const lanes padding = (lanes)(positive >> 31), base = each(layer->base);
    const uint32_t negatives = layer->negatives;
    if (entries->sampler->is.positives)
        *slots++ = ((lanes)positive + base) & ~padding;
    pick_steps(entries, layer, slots);
    walk_back(slots, negatives);
    /* A place at or after the positive's moves up by one, which the sign of their difference tells. */
    for (uint32_t j = 0; j < negatives; j++)
        slots[j] = (slots[j] + base + (((lanes)positive - 1 - slots[j]) >> 31)) & ~padding;
    return padding;
}

/* Turns `columns` vectors of the tile into as many slots of each entry's row. */
static void write_tile(const group *entries, const lanes *tile, uint32_t columns, uint32_t *out)
{
    const int64_t width = entries->sampler->width;
    const int count = entries->count;
    for (uint32_t next = 0; next < columns; next += LANES) {
        /* The last square overlaps the one before, so that nothing is written past the row. */
        const uint32_t column = columns < LANES ? 0 : (uint32_t)ts_min(next, columns - LANES);
        lanes square[LANES];
        transpose(tile + column, square);
        if (count == LANES && columns >= LANES)
#pragma GCC unroll 16
            for (int lane = 0; lane < LANES; lane++)
                memcpy(out + lane * width + column, &square[lane], sizeof(lanes));
        else
#pragma GCC unroll 16
            for (int lane = 0; lane < LANES; lane++)
                if (lane < count)
                    store_first(out + lane * width + column, square[lane], (uint32_t)ts_min(columns, LANES));
    }
}

static bool draw_in_lanes(const ts_sampler *sampler, ts_positives positives, uint32_t *out)
{
    group entries;
    entries.sampler = sampler;
    schedule_keys(&entries.keys, ts_main_words(&sampler->is, 0, 0).key);
    lanes tile[NARROW], padding = {0};
    for (int i = 0; i < LANES; i++)
        tile[i] = each(0); /* even a narrow tile is transposed as a whole square */
    for (int64_t first = 0; first < positives.count; first += LANES, out += LANES * sampler->width) {
        load_group(&entries, positives, first);
        uint32_t begin = 0, filled = 0;
        for (const ts_sampled_layer *layer = sampler->layer; layer < sampler->layer + sampler->layers; layer++) {
            if (layer->negatives >= NARROW)
                continue;
            const uint32_t slots = sampler->is.positives + layer->negatives;
            if (layer->column != begin + filled || filled + slots > NARROW) {
                write_tile(&entries, tile, filled, out + begin);
                begin = layer->column;
                filled = 0;
            }
            padding |= draw_layer(&entries, layer, tile + filled);
            filled += slots;
        }
        write_tile(&entries, tile, filled, out + begin);
    }
    bool padded = false;
    for (int lane = 0; lane < LANES; lane++)
        padded |= padding[lane] != 0;
    return padded;
}
