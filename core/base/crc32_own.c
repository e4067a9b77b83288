/* A CRC is a remainder of polynomials over GF(2), kept with x^0 in the highest bit. */
#include "core/base/crc32_own.h"

#ifdef TS_X86
#include <immintrin.h>
#endif

#define POLYNOMIAL 0xedb88320U
#define ONE 0x80000000U

static uint32_t times_x(uint32_t remainder)
{
    return remainder >> 1 ^ (remainder & 1 ? POLYNOMIAL : 0);
}

static uint32_t multiply(uint32_t a, uint32_t b)
{
    uint32_t product = 0;
    for (; a; a <<= 1, b = times_x(b))
        product ^= a & ONE ? b : 0;
    return product;
}

uint32_t ts_crc32_own_join(uint32_t first, uint32_t second, int64_t second_size)
{
    for (uint32_t power = ONE >> 8; second_size > 0; second_size >>= 1, power = multiply(power, power))
        if (second_size & 1)
            first = multiply(first, power);
    return first ^ second;
}

static uint32_t by_bits(uint32_t remainder, const uint8_t *bytes, int64_t size)
{
    for (int64_t i = 0; i < size; i++) {
        remainder ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            remainder = times_x(remainder);
    }
    return remainder;
}

/* Eight bytes at a time. The tables are linear, so making them takes about as long as 4 KiB of input. */
static uint32_t by_tables(uint32_t remainder, const uint8_t *bytes, int64_t size)
{
    uint32_t tables[8][256], power = POLYNOMIAL;
    for (int k = 7; k >= 0; k--) {
        tables[k][0] = 0;
        for (int bit = 128; bit > 0; bit /= 2, power = times_x(power))
            for (int rest = 0; rest < 256; rest += 2 * bit)
                tables[k][rest + bit] = tables[k][rest] ^ power;
    }
    for (; size >= 8; size -= 8, bytes += 8) {
        uint32_t next = 0;
#pragma GCC unroll 8
        for (int k = 0; k < 8; k++)
            next ^= tables[k][(uint8_t)(bytes[k] ^ (uint64_t)remainder >> 8 * k)];
        remainder = next;
    }
    return by_bits(remainder, bytes, size);
}

#ifdef TS_X86
/* Carries 16 bytes forward, without changing the remainder, and adds them to the 16 that are there. */
__attribute__((target("pclmul"))) static inline __m128i fold(__m128i from, __m128i powers, __m128i onto)
{
    return _mm_clmulepi64_si128(from, powers, 0x00) ^ _mm_clmulepi64_si128(from, powers, 0x11) ^ onto;
}

/* For at least 64 bytes. The method is from Gopal and others, "Fast CRC computation for generic polynomials using
 * PCLMULQDQ instruction". Going n bits forward takes x^(n + 32) and x^(n - 32), each shifted left by one. */
__attribute__((target("pclmul"))) static uint32_t by_folding(uint32_t remainder, const uint8_t *bytes, int64_t size)
{
    const __m128i by_512 = {0x154442bd4, 0x1c6e41596}, by_128 = {0x1751997d0, 0x0ccaa009e};
    const __m128i_u *blocks = (const __m128i_u *)bytes;
    __m128i sums[4] = {blocks[0] ^ _mm_cvtsi32_si128((int)remainder), blocks[1], blocks[2], blocks[3]};
    int64_t done = 4;
    for (; done + 4 <= size / 16; done += 4)
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++)
            sums[i] = fold(sums[i], by_512, blocks[done + i]);
    __m128i sum = fold(fold(fold(sums[0], by_128, sums[1]), by_128, sums[2]), by_128, sums[3]);
    for (; done < size / 16; done++)
        sum = fold(sum, by_128, blocks[done]);
    return by_bits(by_bits(0, (const uint8_t *)&sum, 16), bytes + 16 * done, size % 16);
}
#endif

uint32_t ts_crc32_own(ts_isa isa, uint32_t crc, const void *bytes, int64_t size)
{
    if (size < 256)
        return ~by_bits(~crc, bytes, size);
#ifdef TS_X86
    if (isa >= TS_AVX2 && __builtin_cpu_supports("pclmul"))
        return ~by_folding(~crc, bytes, size);
#endif
    (void)isa;
    return ~by_tables(~crc, bytes, size);
}
