/* A stable radix sort of (key, value) pairs. Being stable, it has one result, whatever the threads. */
#pragma once

#include "core/base/memory.h"

typedef struct {
    int64_t key, value;
} ts_pair;

/* Sorts by key on the calling thread. `scratch` holds `count` pairs. */
void ts_radix_sort_serial(ts_pair *pairs, ts_pair *scratch, int64_t count);

/* The same on all threads. */
ts_status ts_radix_sort(ts_pair *pairs, ts_pair *scratch, int64_t count, ts_error *error);

/* Where the run of equal keys that holds pairs[first] ends. */
static inline int64_t ts_pairs_run_end(const ts_pair *pairs, int64_t count, int64_t first)
{
    int64_t end = first + 1;
    while (end < count && pairs[end].key == pairs[first].key)
        end++;
    return end;
}

/* How many of `count` rising numbers are below `bound`. */
static inline int64_t ts_lower_bound(const int64_t *numbers, int64_t count, int64_t bound)
{
    int64_t low = 0;
    for (int64_t high = count; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (numbers[middle] < bound)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* How many bits the distance from `lowest` to `highest` takes. */
static inline int ts_bits_between(int64_t lowest, int64_t highest)
{
    return lowest >= highest ? 0 : ts_bit_length((uint64_t)highest - (uint64_t)lowest);
}
