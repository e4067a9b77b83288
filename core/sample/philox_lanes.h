/* Philox4x32 with a counter in each pair of lanes. Private to sample_lanes.h, which says what the vectors are. */
#pragma once

#include "core/sample/random_stream.h"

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
    pairs after_one, after_two, after_three[3]; /* the words that each round leaves, less the last word's part */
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

/* The state after three rounds. */
static inline blocks resume_philox(const head_start *head, pairs last_word)
{
    const pairs in_two = multiply(head->after_one ^ last_word, (pairs)each(PHILOX_M4x32_1));
    const pairs in_three = multiply(in_two >> 32 ^ head->after_two, (pairs)each(PHILOX_M4x32_0));
    const pairs *known = head->after_three;
    return (blocks){{known[0] ^ in_two, known[1], in_three >> 32 ^ known[2], in_three}};
}

/* The other rounds, for one or two states. Two take turns, so that each fills the other's wait for a product. */
TS_SPECIALISED void finish_philox(blocks *states, int count, const schedule *keys)
{
#pragma GCC unroll 4
    for (int round = 3; round < TS_ROUNDS; round++)
        for (int i = 0; i < count; i++)
            states[i] = philox_round(states[i], keys->key[round]);
}
