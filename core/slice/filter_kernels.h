/* What the filter asks of each instruction set, and the plain loops that they share. Private to filter*.c. */
#pragma once

#include "core/base/memory.h"

#include <string.h>

/* A range, for coordinates of one width. With its step written as odd << rotation, rotating (c - first) * inverse to
 * the right by `rotation` gives c's place if it is in the range, and at least `count` if not. No division is needed. */
typedef struct {
    uint64_t first, count;
    uint64_t inverse; /* of `odd`, modulo 2^64 */
    int rotation;
    uint64_t last; /* of the axis: c is on it if neither c nor last - c has the sign bit */
} ts_range_test;

/* Clears the marks of coordinates outside the range, and returns whether all are on the axis. */
typedef bool ts_mark_kernel(const ts_range_test *range, const void *coordinates, int64_t words, uint64_t *marks);

/* Copies marked elements, less `shift` if they are 4 or 8 bytes wide. `to` may be `from`. Up to a vector after
 * the last element may be overwritten. */
typedef void ts_pack_kernel(void *to, const void *from, const uint64_t *marks, int64_t words, uint64_t shift);

/* Mark and pack take whole words of 64 entries. */
typedef struct {
    ts_mark_kernel *mark_4, *mark_8;
    ts_pack_kernel *pack[4]; /* for 1, 2, 4 and 8 bytes */
    int64_t (*count)(const uint64_t *marks, int64_t words, int64_t *before);
    void (*offsets)(const uint64_t *marks, const int64_t *before, int64_t *offsets, int64_t count);
} ts_filter_kernels;

extern const ts_filter_kernels ts_filter_avx2, ts_filter_avx512;

/* AVX-512 F and BW have nothing better for these. */
ts_pack_kernel ts_pack_1_avx2, ts_pack_2_avx2;

static inline bool ts_range_is_strided(const ts_range_test *range)
{
    return range->inverse != 1 || range->rotation != 0;
}

/* Gathers 64 bytes, each 0 or 1, into the bits of a word. */
TS_SPECIALISED uint64_t ts_pack_bits(const uint8_t flags[64])
{
    uint64_t word = 0;
    for (int group = 0; group < 8; group++) {
        uint64_t bytes;
        memcpy(&bytes, flags + 8 * group, sizeof bytes);
        if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
            bytes = __builtin_bswap64(bytes);
        word |= (bytes * 0x0102040810204080U >> 56) << 8 * group;
    }
    return word;
}

/* Defines a mark kernel in a form that compilers vectorise. A place is below `count` if it has no sign bit and
 * place - count has one, which needs no unsigned comparison. */
#define TS_DEFINE_MARK(name, type)                                                                                     \
    TS_SPECIALISED bool name(const ts_range_test *range, const type *coordinates, int64_t words, uint64_t *marks,      \
                             bool strided)                                                                             \
    {                                                                                                                  \
        enum { TOP = 8 * sizeof(type) - 1 };                                                                           \
        const ts_range_test test = *range;                                                                             \
        type signs = 0;                                                                                                \
        for (int64_t word = 0; word < words; word++, coordinates += 64) {                                              \
            uint8_t flags[64];                                                                                         \
            _Pragma("omp simd reduction(| : signs)") for (int i = 0; i < 64; i++)                                      \
            {                                                                                                          \
                type place = coordinates[i] - (type)test.first;                                                        \
                if (strided) {                                                                                         \
                    place *= (type)test.inverse;                                                                       \
                    place = place >> test.rotation | place << 1 << (TOP - test.rotation);                              \
                }                                                                                                      \
                flags[i] = (uint8_t)((~place & (place - (type)test.count)) >> TOP);                                    \
                signs |= coordinates[i] | ((type)test.last - coordinates[i]);                                          \
            }                                                                                                          \
            marks[word] &= ts_pack_bits(flags);                                                                        \
        }                                                                                                              \
        return signs >> TOP == 0;                                                                                      \
    }

TS_DEFINE_MARK(ts_mark_generic_4, uint32_t)
TS_DEFINE_MARK(ts_mark_generic_8, uint64_t)

/* These two are compiled for each instruction set, since only some count bits in one instruction. */
static inline int64_t ts_count_generic(const uint64_t *marks, int64_t words, int64_t *before)
{
    int64_t kept = 0;
    for (int64_t word = 0; word < words; word++) {
        before[word] = kept;
        kept += __builtin_popcountll(marks[word]);
    }
    return kept;
}

static inline void ts_offsets_generic(const uint64_t *marks, const int64_t *before, int64_t *offsets, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const uint64_t entry = (uint64_t)offsets[i];
        offsets[i] = before[entry / 64] + __builtin_popcountll(marks[entry / 64] & (((uint64_t)1 << entry % 64) - 1));
    }
}
