/* AVX-512 on a processor that has only AVX2: SIMDe, and plain C for the intrinsics that SIMDe 0.7.4 lacks.
 *
 * A missing one shows as "target specific option mismatch" when test_core_emulated is built; add it here. As on the
 * hardware, a lane that is masked off touches no memory. */
#pragma once
#pragma GCC system_header

#include <immintrin.h>
#include <stdint.h>
#include <string.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

typedef union {
    __m512 ps;
    __m512i si;
    __m256 ps256[2];
    __m256i si256[2];
    __m128i si128[4];
    float f32[16];
    int32_t i32[16];
    uint32_t u32[16];
    int64_t i64[8];
    uint64_t u64[8];
    uint16_t u16[32];
    uint8_t u8[64];
} emulated_lanes;

#define EMULATED(member, vector) ((emulated_lanes){.member = (vector)})
#define EMULATED_256(vector) ((emulated_lanes){.si256 = {(vector)}})
#define EMULATED_128(vector) ((emulated_lanes){.si128 = {(vector)}})

/* Defines emulated_NAME, which casts the first `count` lanes. */
#define EMULATE_CAST(name, count, to, from)                                                                            \
    static inline emulated_lanes emulated_##name(emulated_lanes a)                                                     \
    {                                                                                                                  \
        emulated_lanes result = {0};                                                                                   \
        for (int i = 0; i < (count); i++)                                                                              \
            result.to[i] = a.from[i];                                                                                  \
        return result;                                                                                                 \
    }

/* Defines emulated_NAME, which compares lanes into a mask. */
#define EMULATE_COMPARISON(name, count, lane, operator)                                                                \
    static inline unsigned emulated_##name(__m512i a, __m512i b)                                                       \
    {                                                                                                                  \
        unsigned mask = 0;                                                                                             \
        for (int i = 0; i < (count); i++)                                                                              \
            mask |= (unsigned)(EMULATED(si, a).lane[i] operator EMULATED(si, b).lane[i]) << i;                         \
        return mask;                                                                                                   \
    }

EMULATE_CAST(u8_to_i32, 16, i32, u8)
EMULATE_CAST(i32_to_u8, 16, u8, i32)
EMULATE_CAST(i32_to_f32, 16, f32, i32)
EMULATE_CAST(i32_to_i64, 8, i64, i32)
EMULATE_CAST(u32_to_i64, 8, i64, u32)
EMULATE_COMPARISON(less_u32, 16, u32, <)
EMULATE_COMPARISON(less_u64, 8, u64, <)
EMULATE_COMPARISON(unequal_i32, 16, i32, !=)

static inline __m512 emulated_half_to_f32(__m256i halves)
{
    const emulated_lanes a = EMULATED_256(halves);
    return (emulated_lanes){.ps256 = {_mm256_cvtph_ps(a.si128[0]), _mm256_cvtph_ps(a.si128[1])}}.ps;
}

static inline emulated_lanes emulated_load(uint64_t mask, const void *from, int width)
{
    emulated_lanes result = {0};
    for (int i = 0; i < 64 / width; i++)
        if (mask >> i & 1)
            memcpy(result.u8 + i * width, (const char *)from + i * width, width);
    return result;
}

static inline void emulated_store(void *to, uint64_t mask, emulated_lanes a, int width)
{
    for (int i = 0; i < 64 / width; i++)
        if (mask >> i & 1)
            memcpy((char *)to + i * width, a.u8 + i * width, width);
}

static inline emulated_lanes emulated_gather(emulated_lanes result, uint64_t mask, emulated_lanes indices,
                                             int index_width, const void *base, int scale, int width)
{
    for (int i = 0; i < 16; i++)
        if (mask >> i & 1)
            memcpy(result.u8 + i * width,
                   (const char *)base + (index_width == 4 ? indices.i32[i] : indices.i64[i]) * scale, width);
    return result;
}

static inline __m512i emulated_shuffle_i32(__m512i a, int order)
{
    emulated_lanes result;
    for (int i = 0; i < 16; i++)
        result.i32[i] = EMULATED(si, a).i32[(i & 12) | (order >> 2 * (i & 3) & 3)];
    return result.si;
}

#undef _mm512_cvtph_ps
#define _mm512_cvtph_ps(a) emulated_half_to_f32(a)
#undef _mm512_cvtepu8_epi32
#define _mm512_cvtepu8_epi32(a) emulated_u8_to_i32(EMULATED_128(a)).si
#undef _mm512_cvtepi32_epi8
#define _mm512_cvtepi32_epi8(a) emulated_i32_to_u8(EMULATED(si, a)).si128[0]
#undef _mm512_cvtepi32_ps
#define _mm512_cvtepi32_ps(a) emulated_i32_to_f32(EMULATED(si, a)).ps
#undef _mm512_cvtepi32_epi64
#define _mm512_cvtepi32_epi64(a) emulated_i32_to_i64(EMULATED_256(a)).si
#undef _mm512_cvtepu32_epi64
#define _mm512_cvtepu32_epi64(a) emulated_u32_to_i64(EMULATED_256(a)).si
#undef _mm512_cmplt_epu32_mask
#define _mm512_cmplt_epu32_mask(a, b) ((__mmask16)emulated_less_u32(a, b))
#undef _mm512_mask_cmplt_epu32_mask
#define _mm512_mask_cmplt_epu32_mask(mask, a, b) ((__mmask16)((mask)&emulated_less_u32(a, b)))
#undef _mm512_cmpge_epu32_mask
#define _mm512_cmpge_epu32_mask(a, b) ((__mmask16)~emulated_less_u32(a, b))
#undef _mm512_cmplt_epu64_mask
#define _mm512_cmplt_epu64_mask(a, b) ((__mmask8)emulated_less_u64(a, b))
#undef _mm512_cmpge_epu64_mask
#define _mm512_cmpge_epu64_mask(a, b) ((__mmask8)~emulated_less_u64(a, b))
#undef _mm512_cmpneq_epi32_mask
#define _mm512_cmpneq_epi32_mask(a, b) ((__mmask16)emulated_unequal_i32(a, b))
#undef _mm512_maskz_loadu_ps
#define _mm512_maskz_loadu_ps(mask, from) emulated_load((__mmask16)(mask), from, 4).ps
#undef _mm512_maskz_loadu_epi32
#define _mm512_maskz_loadu_epi32(mask, from) emulated_load((__mmask16)(mask), from, 4).si
#undef _mm512_maskz_loadu_epi64
#define _mm512_maskz_loadu_epi64(mask, from) emulated_load((__mmask8)(mask), from, 8).si
#undef _mm512_mask_storeu_ps
#define _mm512_mask_storeu_ps(to, mask, a) emulated_store(to, (__mmask16)(mask), EMULATED(ps, a), 4)
#undef _mm512_mask_storeu_epi32
#define _mm512_mask_storeu_epi32(to, mask, a) emulated_store(to, (__mmask16)(mask), EMULATED(si, a), 4)
#undef _mm512_mask_storeu_epi64
#define _mm512_mask_storeu_epi64(to, mask, a) emulated_store(to, (__mmask8)(mask), EMULATED(si, a), 8)
#undef _mm512_mask_i32gather_epi32
#define _mm512_mask_i32gather_epi32(old, mask, at, base, scale)                                                        \
    emulated_gather(EMULATED(si, old), (__mmask16)(mask), EMULATED(si, at), 4, base, scale, 4).si
#undef _mm512_i32gather_epi32
#define _mm512_i32gather_epi32(at, base, scale) _mm512_mask_i32gather_epi32(at, 0xffff, at, base, scale)
#undef _mm512_i64gather_epi32
#define _mm512_i64gather_epi32(at, base, scale)                                                                        \
    emulated_gather((emulated_lanes){0}, 0xff, EMULATED(si, at), 8, base, scale, 4).si256[0]
#undef _mm512_i64gather_epi64
#define _mm512_i64gather_epi64(at, base, scale)                                                                        \
    emulated_gather((emulated_lanes){0}, 0xff, EMULATED(si, at), 8, base, scale, 8).si
#undef _mm512_shuffle_epi32
#define _mm512_shuffle_epi32(a, order) emulated_shuffle_i32(a, order)
#undef _mm512_mask_shuffle_epi32
#define _mm512_mask_shuffle_epi32(old, mask, a, order) _mm512_mask_mov_epi32(old, mask, emulated_shuffle_i32(a, order))

/* SIMDe 0.7.4 gives this alias the arguments of the masked form. */
#undef _mm512_madd_epi16
#define _mm512_madd_epi16(a, b) simde_mm512_madd_epi16(a, b)
