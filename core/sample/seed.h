/* The seed of a run that is given none. It follows from the items and their order, so separate inputs get separate
 * draws. docs/sampling.md defines it. */
#pragma once

#include "core/algo/mix.h"

/* What the items from position `first` on add to the sum. Parts of the input may be added up in any order. */
static inline uint64_t ts_seed_terms(const int64_t *items, int64_t first, int64_t count)
{
    uint64_t sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += ts_mix_pair((uint64_t)(first + i), (uint64_t)items[i]);
    return sum;
}

/* Below 2^63, so that any tool can hold it. */
static inline uint64_t ts_seed_of_sum(uint64_t sum)
{
    return sum >> 1;
}
