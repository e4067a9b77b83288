/* Philox4x32 with a counter in each pair of lanes. Private to lanes.h, which says what the vectors are. */
#pragma once

#include "core/sample/random_stream.h"

static inline lanes splat(uint32_t value)
{
    return (lanes){0} + value;
}

/* The low halves of two vectors of pairs, as one. */
static inline pairs join_words(pairs low, pairs high)
{
    return (low & UINT32_MAX) | high << 32;
}

/* Half a vector of Philox states. Only the low half of each pair matters, so products need no masking. */
typedef struct {
    pairs word[4];
} philox_blocks;

typedef struct {
    pairs key[TS_ROUNDS][2];
} key_schedule;

static void schedule_keys(key_schedule *keys, uint64_t seed)
{
    for (uint32_t round = 0; round < TS_ROUNDS; round++) {
        keys->key[round][0] = (pairs)splat((uint32_t)seed + round * TS_PHILOX_W0);
        keys->key[round][1] = (pairs)splat((uint32_t)(seed >> 32) + round * TS_PHILOX_W1);
    }
}

static inline philox_blocks philox_round(philox_blocks state, const pairs key[2])
{
    const pairs first = multiply(state.word[0], (pairs)splat(TS_PHILOX_M0));
    const pairs second = multiply(state.word[2], (pairs)splat(TS_PHILOX_M1));
    return (philox_blocks){
        {second >> 32 ^ (state.word[1] ^ key[0]), second, first >> 32 ^ (state.word[3] ^ key[1]), first}};
}

/* What the first three rounds compute without the counter's last word: four of the fourteen products. An entry needs
 * it once for all its layers. */
typedef struct {
    pairs after_one, after_two, after_three[3]; /* the words that each round leaves, less the last word's part */
} philox_prefix;

static inline philox_prefix start_philox(pairs position, uint32_t epoch, const key_schedule *keys)
{
    const philox_blocks one =
        philox_round((philox_blocks){{position, position >> 32, (pairs)splat(epoch)}}, keys->key[0]);
    const philox_blocks two = philox_round(one, keys->key[1]);
    const pairs product = multiply(two.word[2], (pairs)splat(TS_PHILOX_M1));
    return (philox_prefix){one.word[2],
                           one.word[1] ^ keys->key[1][0],
                           {product >> 32 ^ keys->key[2][0], product, two.word[3] ^ keys->key[2][1]}};
}

/* The state after three rounds. */
static inline philox_blocks resume_philox(const philox_prefix *prefix, pairs last_word)
{
    const pairs in_two = multiply(prefix->after_one ^ last_word, (pairs)splat(TS_PHILOX_M1));
    const pairs in_three = multiply(in_two >> 32 ^ prefix->after_two, (pairs)splat(TS_PHILOX_M0));
    const pairs *known = prefix->after_three;
    return (philox_blocks){{known[0] ^ in_two, known[1], in_three >> 32 ^ known[2], in_three}};
}

/* The other rounds, for one or two states. Two take turns, so that each fills the other's wait for a product. */
TS_SPECIALISED void finish_philox(philox_blocks *states, int count, const key_schedule *keys)
{
#pragma GCC unroll 4
    for (int round = 3; round < TS_ROUNDS; round++)
        for (int i = 0; i < count; i++)
            states[i] = philox_round(states[i], keys->key[round]);
}
