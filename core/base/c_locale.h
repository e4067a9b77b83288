/* Text functions that behave as in the C locale, whichever the process has set. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* strtoll in base 10, strtod and strptime. */
int64_t ts_strtoll(const char *text, char **end);
double ts_strtod(const char *text);
const char *ts_strptime(const char *text, const char *format, struct tm *date);

/* "%g", for messages: ts_format_float(x).text lasts until the end of its statement. */
typedef struct {
    char text[16];
} ts_float_text;

ts_float_text ts_format_float(double value);

/* Whether `length` bytes are the same but for the case of ASCII letters. Reads no further than a difference. */
static inline bool ts_equal_ignoring_case(const char *a, const char *b, int64_t length)
{
    for (int64_t i = 0; i < length; i++)
        if (a[i] != b[i] && ((a[i] ^ b[i]) != ' ' || (a[i] | ' ') < 'a' || (a[i] | ' ') > 'z'))
            return false;
    return true;
}
