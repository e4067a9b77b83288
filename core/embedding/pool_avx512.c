#include "core/base/avx512.h"
#include "core/embedding/table.h"

#include <math.h>

typedef __m512 vector;
enum { LANES = 16, HELD = 16 };

#define splat(value) _mm512_set1_ps(value)
#define multiply_add(a, b, c) _mm512_fmadd_ps(a, b, c)
#define store(to, values) _mm512_storeu_ps(to, values)

static inline int32_t word_at(const uint8_t *at)
{
    int32_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* A permutation looks at the low four bits of each lane, so it masks and converts narrow codes at once. */
static inline vector load_values(const uint8_t *values, int64_t v, int bits)
{
    const uint8_t *at = values + v * (LANES * bits / 8);
    switch (bits) {
    case 32:
        return _mm512_loadu_ps((const float *)at);
    case 16:
        return _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)at));
    case 8:
        return _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)at)));
    case 4: {
        int64_t words;
        memcpy(&words, at, sizeof words);
        const __m512i shifts = _mm512_setr_epi32(0, 0, 4, 4, 8, 8, 12, 12, 16, 16, 20, 20, 24, 24, 28, 28);
        return _mm512_permutexvar_ps(_mm512_srlv_epi32(_mm512_set1_epi64(words), shifts),
                                     _mm512_setr_ps(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
    }
    default: {
        const __m512i shifts = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
        return _mm512_permutexvar_ps(_mm512_srlv_epi32(_mm512_set1_epi32(word_at(at)), shifts),
                                     _mm512_setr_ps(0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3));
    }
    }
}

/* 4-bit codes come from two words in turn, because one load broadcasts both. */
static inline vector finished(vector sums, int bits)
{
    const __m512i lanes = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15);
    if (bits == 4)
        sums = _mm512_permutexvar_ps(lanes, sums);
    return _mm512_mask_mov_ps(splat(NAN), _mm512_cmp_ps_mask(sums, sums, _CMP_ORD_Q), sums);
}

static inline void load_scale(const uint8_t *at, int bits, vector *scale, vector *bias)
{
    if (bits == 8) {
        *scale = _mm512_castsi512_ps(_mm512_set1_epi32(word_at(at)));
        *bias = _mm512_castsi512_ps(_mm512_set1_epi32(word_at(at + 4)));
        return;
    }
    const __m512i pairs = _mm512_castps_si512(_mm512_cvtph_ps(_mm256_set1_epi32(word_at(at))));
    *scale = _mm512_castsi512_ps(_mm512_shuffle_epi32(pairs, _MM_PERM_AAAA));
    *bias = _mm512_castsi512_ps(_mm512_shuffle_epi32(pairs, _MM_PERM_BBBB));
}

#include "core/embedding/pool_loop.h"

bool ts_sum_bags_avx512(const ts_table *table, const ts_resolved_bags *resolved, float *out)
{
    return sum_bags(table, resolved, out);
}
