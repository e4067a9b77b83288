/* The counter-based generator Philox4x32, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as
 * 1, 2, 3" (SC 2011). */
#pragma once

#include <stdint.h>

/* A round's two multipliers, and what the two halves of the key grow by from round to round. */
#define TS_PHILOX_M0 0xD2511F53U
#define TS_PHILOX_M1 0xCD9E8D57U
#define TS_PHILOX_W0 0x9E3779B9U
#define TS_PHILOX_W1 0xBB67AE85U

/* A counter, or the random words that it maps to. */
typedef struct {
    uint32_t word[4];
} ts_philox_block;

/* The low half of `key` is its first word. */
static inline ts_philox_block ts_philox(ts_philox_block block, uint64_t key, uint32_t rounds)
{
#pragma GCC unroll 10
    for (uint32_t round = 0; round < rounds; round++) {
        const uint32_t key0 = (uint32_t)key + round * TS_PHILOX_W0, key1 = (uint32_t)(key >> 32) + round * TS_PHILOX_W1;
        const uint64_t first = (uint64_t)block.word[0] * TS_PHILOX_M0, second = (uint64_t)block.word[2] * TS_PHILOX_M1;
        block = (ts_philox_block){{(uint32_t)(second >> 32) ^ block.word[1] ^ key0, (uint32_t)second,
                                   (uint32_t)(first >> 32) ^ block.word[3] ^ key1, (uint32_t)first}};
    }
    return block;
}
