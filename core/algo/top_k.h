/* Choosing the lowest of many floats. A key joins a float to a 32-bit tag, so that keys compare as plain integers, by
 * value and then by tag. */
#pragma once

#include <stdint.h>
#include <string.h>

static inline uint64_t ts_key(float value, int64_t tag)
{
    uint32_t bits;
    value += 0.0F; /* -0 ties with 0 */
    memcpy(&bits, &value, sizeof bits);
    bits ^= (0 - (bits >> 31)) | 0x80000000;
    return (uint64_t)bits << 32 | (uint32_t)tag;
}

static inline int64_t ts_key_tag(uint64_t key)
{
    return (uint32_t)key;
}

static inline float ts_key_value(uint64_t key)
{
    uint32_t bits = (uint32_t)(key >> 32);
    float value;
    bits ^= ((bits >> 31) - 1) | 0x80000000;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Moves the lowest `wanted` of `count` distinct keys to the front, in no order, in expected linear time. */
void ts_top_k(uint64_t *keys, int64_t count, int64_t wanted);

/* For qsort and bsearch: orders int64 values, or structs whose first member is one. */
int ts_compare_int64(const void *a, const void *b);

/* Sorts values and leaves each of them once. Returns how many are left. */
int64_t ts_sort_distinct(int64_t *values, int64_t count);
