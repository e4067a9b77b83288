/* Counter-based random numbers for generators and seeded choices: what a position gets depends only on the seed,
 * the purpose and the position, never on how the work was cut. */
#pragma once

#include "core/algo/philox.h"

#include <math.h>

typedef struct {
    uint64_t seed;
    ts_philox_block counter, block;
    int left; /* words of `block` */
} ts_random;

/* `purpose` tells apart the streams that one seed gives to one position. */
static inline ts_random ts_random_at(uint64_t seed, uint32_t purpose, uint64_t position)
{
    return (ts_random){seed, {{(uint32_t)position, (uint32_t)(position >> 32), purpose, 0}}};
}

static inline uint64_t ts_random_bits(ts_random *random)
{
    if (random->left == 0) {
        random->block = ts_philox(random->counter, random->seed, 10);
        random->counter.word[3]++;
        random->left = 4;
    }
    random->left -= 2;
    return (uint64_t)random->block.word[random->left + 1] << 32 | random->block.word[random->left];
}

/* Exactly uniform on 0..bound-1, for bound > 0. */
static inline int64_t ts_random_below(ts_random *random, int64_t bound)
{
    const uint64_t range = (uint64_t)bound;
    __uint128_t product;
    do
        product = (__uint128_t)ts_random_bits(random) * range;
    while ((uint64_t)product < range && (uint64_t)product < -range % range);
    return (int64_t)(product >> 64);
}

/* Uniform on [0, 1). */
static inline double ts_random_unit(ts_random *random)
{
    return (double)(ts_random_bits(random) >> 11) * 0x1p-53;
}

/* Standard normal, by Box and Muller's method. */
static inline double ts_random_normal(ts_random *random)
{
    const double radius = sqrt(-2 * log(1 - ts_random_unit(random)));
    return radius * cos(2 * M_PI * ts_random_unit(random));
}

/* Maps [0, 1) onto 0..bound-1, never decreasing, so that i gets a share about in proportion to (i + 1)^-skew. */
static inline int64_t ts_popular_quantile(double unit, int64_t bound, double skew)
{
    const double top = (double)bound + 1;
    const double rank = skew == 0   ? 1 + unit * (double)bound
                        : skew == 1 ? pow(top, unit)
                                    : pow(1 + unit * (pow(top, 1 - skew) - 1), 1 / (1 - skew));
    return rank < (double)bound ? (int64_t)fmax(rank, 1) - 1 : bound - 1;
}

/* One of 0..bound-1, with those shares. A skew of 0 is exactly uniform. */
static inline int64_t ts_random_popular(ts_random *random, int64_t bound, double skew)
{
    return skew == 0 ? ts_random_below(random, bound) : ts_popular_quantile(ts_random_unit(random), bound, skew);
}
