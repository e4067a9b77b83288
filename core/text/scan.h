/* Reading plainly written numbers in one pass, without first finding where their fields end. Each function moves `at`
 * past a number, or returns false, and the caller then turns to field.h. The text ends in a line end and lies in a
 * ts_buffer, whose slack may be read. */
#pragma once

#include "core/text/field.h"

/* Appends any digits to `number`, which wraps past 19 of them, and returns how many there were. */
TS_SPECIALISED int64_t ts_scan_digits(const char **at, uint64_t *number)
{
    static const uint64_t scale[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    const char *first = *at;
    for (int take = 8; take == 8;) {
        uint64_t word;
        memcpy(&word, *at, sizeof word);
        word ^= 0x3030303030303030U;
        const uint64_t others = (word | (word + 0x7676767676767676U)) & 0x8080808080808080U;
        take = others ? __builtin_ctzll(others) / 8 : 8;
        word = word << (32 - 4 * take) << (32 - 4 * take);
        word = (word * 2561 >> 8) & 0x00ff00ff00ff00ffU;
        word = (word * 6553601 >> 16) & 0x0000ffff0000ffffU;
        *number = *number * scale[take] + (word * 42949672960001U >> 32);
        *at += take;
    }
    return *at - first;
}

TS_SPECIALISED bool ts_scan_whole(const char **at, int64_t *value)
{
    const bool negative = **at == '-';
    uint64_t size = 0;
    *at += negative;
    const int64_t digits = ts_scan_digits(at, &size);
    *value = (int64_t)((size ^ -(uint64_t)negative) + negative);
    return digits >= 1 && digits <= 18;
}

TS_SPECIALISED bool ts_scan_real(const char **at, double *value)
{
    const bool negative = **at == '-';
    uint64_t digits = 0;
    int64_t fraction = 0;
    int64_t exponent = 0;
    *at += negative;
    const int64_t whole = ts_scan_digits(at, &digits);
    if (**at == '.') {
        ++*at;
        fraction = ts_scan_digits(at, &digits);
    }
    if ((**at | ' ') == 'e') {
        *at += 1 + ((*at)[1] == '+' && (*at)[2] != '-');
        if (!ts_scan_whole(at, &exponent) || exponent < -999 || exponent > 999)
            return false;
    }
    if (whole < 1 || whole + fraction > 19 || !ts_scale_digits(digits, (int)(exponent - fraction), value))
        return false;
    *value *= 1 - 2 * negative;
    return true;
}
