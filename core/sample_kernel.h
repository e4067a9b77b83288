/* What an instruction set gives the sampler. */
#pragma once

#include "core/sample_stream.h"

enum { TS_WORDS_AT_ONCE = 32 };

typedef struct {
    /* Fills a block's slots in every layer with fewer than `narrow` negatives, with an entry in each vector lane. A
     * slot gets the layer's base plus a place, or 0. Returns whether a path had padding there.
     */
    bool (*lanes)(const ts_sampler *sampler, ts_positives block, uint32_t *out);
    uint32_t narrow;

    /* Writes a stream's first `count` words, rounded up to TS_WORDS_AT_ONCE, for a layer that is drawn entry by entry.
     */
    void (*words)(const ts_words *stream, uint32_t count, uint32_t *words);
} ts_sample_kernel;

extern const ts_sample_kernel ts_sample_portable, ts_sample_avx2, ts_sample_avx512;
