/* Scrambling 64 bits. Files record values made with it, so it never changes. */
#pragma once

#include <stdint.h>

/* SplitMix64's finaliser: a bijection in which each bit of the result depends on every bit of `value`. */
static inline uint64_t ts_mix(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
    value = (value ^ value >> 27) * 0x94d049bb133111ebU;
    return value ^ value >> 31;
}

/* Scrambles a value together with its key. A sum of these identifies a mapping, in whatever order it is added up. */
static inline uint64_t ts_mix_pair(uint64_t key, uint64_t value)
{
    return ts_mix(ts_mix(key + 0x9e3779b97f4a7c15U) ^ value);
}
