#include "core/algo/fisher_yates.h"

#include <string.h>

/* Up to this many values for each step, an array holds them all. */
enum { DENSE_RATIO = 32 };

static void swap_in_array(uint32_t *picks, uint32_t steps, uint32_t size, uint32_t *values)
{
    for (uint32_t i = 0; i < size; i++)
        values[i] = i;
    for (uint32_t j = 0; j < steps; j++) {
        const uint32_t pick = picks[j];
        picks[j] = values[pick];
        values[pick] = values[j];
    }
}

/* The hash table is at most an eighth full, so that a search nearly always ends at once. */
static int table_bits(uint32_t steps)
{
    return 32 - __builtin_clz(8 * steps + 1);
}

/* The first `steps` positions are an array. Of the rest, only those that were picked are kept, in a hash table whose
 * keys are positions; as none of them is 0, that marks a free slot. Picks are random, so their low bits are the hash.
 */
static void swap_in_table(uint32_t *picks, uint32_t steps, uint32_t *space)
{
    const uint32_t slots = 1U << table_bits(steps);
    uint32_t *keys = space, *values = keys + slots, *front = values + slots;
    memset(keys, 0, slots * sizeof *keys);
    for (uint32_t i = 0; i < steps; i++)
        front[i] = i;
    for (uint32_t j = 0; j < steps; j++) {
        const uint32_t pick = picks[j];
        if (pick < steps) {
            picks[j] = front[pick];
            front[pick] = front[j];
            continue;
        }
        uint32_t slot = pick & (slots - 1);
        while (keys[slot] && keys[slot] != pick)
            slot = (slot + 1) & (slots - 1);
        if (keys[slot])
            picks[j] = values[slot];
        keys[slot] = pick;
        values[slot] = front[j];
    }
}

int64_t ts_fisher_yates_space(uint32_t size, uint32_t steps)
{
    return size / DENSE_RATIO <= steps ? size : ((int64_t)2 << table_bits(steps)) + steps;
}

void ts_fisher_yates(uint32_t *picks, uint32_t steps, uint32_t size, uint32_t *space)
{
    if (size / DENSE_RATIO <= steps)
        swap_in_array(picks, steps, size, space);
    else
        swap_in_table(picks, steps, space);
}

static bool is_among(uint32_t value, const uint32_t *values, uint32_t count)
{
    uint32_t equal = 0;
    for (uint32_t i = 0; i < count; i++)
        equal += values[i] == value;
    return equal > 0;
}

bool ts_has_duplicate(const uint32_t *values, uint32_t count, ts_seen_table *table)
{
    if (table->generation == UINT8_MAX)
        memset(table, 0, sizeof *table);
    const uint8_t generation = ++table->generation;
#pragma GCC unroll 4
    for (uint32_t j = 0; j < count; j++) {
        uint8_t *seen = table->seen + values[j] % sizeof table->seen;
        if (__builtin_expect(*seen == generation, 0) && is_among(values[j], values, j))
            return true;
        *seen = generation;
    }
    return false;
}
