/* The random words of one entry in one layer: Philox4x32-7, keyed by the seed. */
#pragma once

#include "core/sample/sampler.h"

#include <Random123/philox.h>

enum { TS_ROUNDS = 7, TS_LAYER_SHIFT = 24 };

typedef struct {
    philox4x32_key_t key;
    philox4x32_ctr_t counter; /* of the next block of four words */
    philox4x32_ctr_t block;
    uint32_t used;
} ts_words;

/* `layer` counts from 0, as everywhere in code; the counter has it from 1. */
static inline ts_words ts_main_words(const ts_sampling *sampling, int64_t position, uint32_t layer)
{
    const uint64_t at = (uint64_t)(sampling->first_position + position);
    return (ts_words){{{(uint32_t)sampling->seed, (uint32_t)(sampling->seed >> 32)}},
                      {{(uint32_t)at, (uint32_t)(at >> 32), sampling->epoch, (layer + 1) << TS_LAYER_SHIFT}}};
}

/* Words that stand in for rejected ones, so that draw j always starts from main word j, in every lane of a vector. */
static inline ts_words ts_spare_words(const ts_sampling *sampling, int64_t position, uint32_t layer)
{
    ts_words words = ts_main_words(sampling, position, layer);
    words.counter.v[1] |= 1U << 31;
    return words;
}

static inline uint32_t ts_next_word(ts_words *words)
{
    if (words->used % 4 == 0) {
        words->block = philox4x32_R(TS_ROUNDS, words->counter, words->key);
        words->counter.v[3]++;
    }
    return words->block.v[words->used++ % 4];
}

/* Moves a fresh stream past its first `count` words. */
static inline void ts_skip_words(ts_words *words, uint32_t count)
{
    words->counter.v[3] += count / 4;
    for (words->used = count / 4 * 4; words->used < count;)
        ts_next_word(words);
}

/* Lemire's method: turns a word into a number that is exactly uniform below `range`. */
static inline uint32_t ts_word_below(uint32_t word, uint32_t range, ts_words *spare)
{
    uint64_t product = (uint64_t)word * range;
    while (__builtin_expect((uint32_t)product < range, 0) && (uint32_t)product < -range % range)
        product = (uint64_t)ts_next_word(spare) * range;
    return (uint32_t)(product >> 32);
}
