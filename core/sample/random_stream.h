/* The random words of one entry in one layer: Philox4x32-7, keyed by the seed. */
#pragma once

#include "core/algo/philox.h"
#include "core/sample/plan.h"

enum { TS_ROUNDS = 7, TS_LAYER_SHIFT = 24 };

typedef struct {
    uint64_t seed;
    ts_philox_block counter; /* of the next block of four words */
    ts_philox_block block;
    uint32_t used;
} ts_word_stream;

/* `layer` counts from 0, as everywhere in code; the counter has it from 1. */
static inline ts_word_stream ts_main_words(const ts_sampling *sampling, int64_t position, uint32_t layer)
{
    const uint64_t at = (uint64_t)(sampling->first_position + position);
    return (ts_word_stream){sampling->seed,
                            {{(uint32_t)at, (uint32_t)(at >> 32), sampling->epoch, (layer + 1) << TS_LAYER_SHIFT}}};
}

/* Words that stand in for rejected ones, so that draw j always starts from main word j, in every lane of a vector. */
static inline ts_word_stream ts_spare_words(const ts_sampling *sampling, int64_t position, uint32_t layer)
{
    ts_word_stream words = ts_main_words(sampling, position, layer);
    words.counter.word[1] |= 1U << 31;
    return words;
}

static inline uint32_t ts_next_word(ts_word_stream *words)
{
    if (words->used % 4 == 0) {
        words->block = ts_philox(words->counter, words->seed, TS_ROUNDS);
        words->counter.word[3]++;
    }
    return words->block.word[words->used++ % 4];
}

/* Two words as one, the low half first. */
static inline uint64_t ts_next_long_word(ts_word_stream *words)
{
    const uint64_t low = ts_next_word(words);
    return (uint64_t)ts_next_word(words) << 32 | low;
}

/* Moves a fresh stream past its first `count` words. */
static inline void ts_skip_words(ts_word_stream *words, uint32_t count)
{
    words->counter.word[3] += count / 4;
    for (words->used = count / 4 * 4; words->used < count;)
        ts_next_word(words);
}

/* Lemire's method: turns a word into a number that is exactly uniform below `range`. */
static inline uint32_t ts_word_below(uint32_t word, uint32_t range, ts_word_stream *spare)
{
    uint64_t product = (uint64_t)word * range;
    while (__builtin_expect((uint32_t)product < range, 0) && (uint32_t)product < -range % range)
        product = (uint64_t)ts_next_word(spare) * range;
    return (uint32_t)(product >> 32);
}
