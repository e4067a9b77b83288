#include "core/shuffle.h"

#include <string.h>

enum {
    FEW_STEPS = 8,   /* up to here, looking back over the earlier steps beats a table */
    DENSE_RATIO = 32 /* up to this many values for each step, the table has them all */
};

/* Follows each picked position back through the earlier swaps, to where its value began. */
static void walk_back(uint32_t *picks, uint32_t steps)
{
    for (uint32_t j = steps; j-- > 1;) {
        uint32_t position = picks[j];
        for (uint32_t i = j; i-- > 0;)
            position = position == picks[i] ? i : position;
        picks[j] = position;
    }
}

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
    return 32 - __builtin_clz(8 * steps - 1);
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

int64_t ts_shuffle_space(uint32_t size, uint32_t steps)
{
    if (steps <= FEW_STEPS)
        return 0;
    return size / DENSE_RATIO <= steps ? size : ((int64_t)2 << table_bits(steps)) + steps;
}

void ts_shuffle(uint32_t *picks, uint32_t steps, uint32_t size, uint32_t *space)
{
    if (steps <= FEW_STEPS)
        walk_back(picks, steps);
    else if (size / DENSE_RATIO <= steps)
        swap_in_array(picks, steps, size, space);
    else
        swap_in_table(picks, steps, space);
}
