#include "core/embedding/table.h"

#include <immintrin.h>
#include <math.h>

typedef __m256 vector;
enum { LANES = 8, HELD = 8 };

#define splat _mm256_set1_ps
#define multiply_add _mm256_fmadd_ps
#define store _mm256_storeu_ps

static inline __m256i splat_word(const uint8_t *at)
{
    int32_t word;
    memcpy(&word, at, sizeof word);
    return _mm256_set1_epi32(word);
}

/* Four of 16 bytes, as their low halves and then their high halves. Four vectors share the load, shift and mask. */
static inline __m256i load_nibbles(const uint8_t *sixteen, int first)
{
    const __m256i twice = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)sixteen));
    const __m256i nibbles = _mm256_srlv_epi64(twice, _mm256_setr_epi64x(0, 0, 4, 4)) & _mm256_set1_epi8(15);
    const int pick = ~0xff | first; /* a byte with its sign set picks 0 */
    return _mm256_shuffle_epi8(
        nibbles, _mm256_setr_epi32(pick, pick + 1, pick + 2, pick + 3, pick, pick + 1, pick + 2, pick + 3));
}

static inline vector load_values(const uint8_t *values, int64_t v, int bits)
{
    const uint8_t *at = values + v * (LANES * bits / 8);
    switch (bits) {
    case 32:
        return _mm256_loadu_ps((const float *)at);
    case 16:
        return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)at));
    case 8:
        return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)at)));
    case 4:
        return _mm256_cvtepi32_ps(load_nibbles(at - v % 4 * 4, (int)(v % 4) * 4));
    default: {
        /* The permutation looks at two bits of each lane, so it masks and converts at once. */
        const __m256i shifted = _mm256_srlv_epi32(splat_word(at), _mm256_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14));
        return _mm256_permutevar_ps(_mm256_setr_ps(0, 1, 2, 3, 0, 1, 2, 3), shifted);
    }
    }
}

static inline vector finished(vector sums, int bits)
{
    if (bits == 4)
        sums = _mm256_permutevar8x32_ps(sums, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    return _mm256_blendv_ps(splat(NAN), sums, _mm256_cmp_ps(sums, sums, _CMP_ORD_Q));
}

static inline void load_scale(const uint8_t *at, int bits, vector *scale, vector *bias)
{
    if (bits == 8) {
        *scale = _mm256_castsi256_ps(splat_word(at));
        *bias = _mm256_castsi256_ps(splat_word(at + 4));
        return;
    }
    const vector pairs = _mm256_cvtph_ps(_mm256_castsi256_si128(splat_word(at)));
    *scale = _mm256_moveldup_ps(pairs);
    *bias = _mm256_movehdup_ps(pairs);
}

#include "core/embedding/pool_loop.h"

bool ts_sum_bags_avx2(const ts_table *table, const ts_resolved_bags *resolved, float *out)
{
    return sum_bags(table, resolved, out);
}
