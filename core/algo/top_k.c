#include "core/algo/top_k.h"

#include <stdlib.h>

enum { FEW = 8 };

static void insertion_sort(uint64_t *keys, int64_t count)
{
    for (int64_t i = 1; i < count; i++) {
        const uint64_t key = keys[i];
        int64_t at = i;
        for (; at > 0 && keys[at - 1] > key; at--)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

/* The median of three keys at scattered places, so that sorted or periodic input costs no more than any other. */
static uint64_t choose_pivot(const uint64_t *keys, int64_t count)
{
    const uint64_t scatter = (keys[0] ^ (uint64_t)count) * 0x9e3779b97f4a7c15;
    const int64_t third = count / 3;
    const int64_t at = (int64_t)(((scatter >> 32) * (uint64_t)third) >> 32);
    const uint64_t a = keys[at];
    const uint64_t b = keys[at + third];
    const uint64_t c = keys[at + 2 * third];
    const uint64_t low = a < b ? a : b;
    const uint64_t high = a < b ? b : a;
    const uint64_t capped = c < high ? c : high;
    return capped > low ? capped : low;
}

/* Moves the keys below `pivot` to the front and counts them. It has no branch on the keys, which none could predict. */
static int64_t partition(uint64_t *keys, int64_t count, uint64_t pivot)
{
    int64_t below = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t key = keys[i];
        keys[i] = keys[below];
        keys[below] = key;
        below += key < pivot;
    }
    return below;
}

void ts_top_k(uint64_t *keys, int64_t count, int64_t wanted)
{
    while (wanted > 0 && wanted < count) {
        if (count <= FEW) {
            insertion_sort(keys, count);
            return;
        }
        const int64_t below = partition(keys, count, choose_pivot(keys, count));
        if (wanted <= below) {
            count = below;
        } else {
            keys += below;
            count -= below;
            wanted -= below;
        }
    }
}

int ts_compare_int64(const void *a, const void *b)
{
    const int64_t left = *(const int64_t *)a;
    const int64_t right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

int64_t ts_sort_distinct(int64_t *values, int64_t count)
{
    qsort(values, (size_t)count, sizeof *values, ts_compare_int64);
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++)
        if (kept == 0 || values[i] != values[kept - 1])
            values[kept++] = values[i];
    return kept;
}
