/* Times in a log: numbers in some unit since 1970, or dates. */
#pragma once

#include "core/text/field.h"

typedef enum { TS_SECONDS, TS_MILLISECONDS, TS_MICROSECONDS, TS_NANOSECONDS } ts_time_unit;

#define TS_TIME_UNITS "s|ms|us|ns" /* in that order */

const char *ts_time_unit_name(ts_time_unit unit);

/* How many of `fine` make one of `coarse`. */
static inline int64_t ts_time_ratio(ts_time_unit coarse, ts_time_unit fine)
{
    static const int64_t powers[] = {1, 1000, 1000000, 1000000000};
    return powers[fine - coarse];
}

/* The unit that puts a number of this size before the year 5138. */
static inline ts_time_unit ts_time_unit_of(int64_t number)
{
    return (ts_time_unit)((number >= 100000000000) + (number >= 100000000000000) + (number >= 100000000000000000));
}

/* Whether a number is large enough for its size to tell its unit: as seconds, it is from 1973 on. */
static inline bool ts_time_is_dated(int64_t number)
{
    return number >= 100000000;
}

/* Reads an ISO 8601 date, with or without a time and a zone, as seconds since 1970. A time without a zone is UTC.
 * Also takes slashes or points between year, month and day, a blank for the T, and "UTC" for the Z. */
bool ts_field_date(ts_field field, ts_decimal *seconds);

enum { TS_LONGEST_DATE = 127 }; /* bytes, and of a format too */

/* The same for a date in a format of strptime, with English names of months and days. %f is a fraction of a second,
 * %Y has four digits, and %Z is UTC, GMT or Z, since other names stand for several zones. */
bool ts_field_formatted_date(ts_field field, const char *format, ts_decimal *seconds);

/* Refuses a format that would misread dates. */
ts_status ts_date_format_check(const char *format, ts_error *error);

/* How many digits a format such as %Y%m%d stands for, or 0 if it has anything but %Y, %y, %m, %d, %H, %M and %S. */
int ts_date_format_digits(const char *format);

/* Reads a number as a date in such a format. A number has lost any leading zeros. */
bool ts_number_date(int64_t number, const char *format, ts_decimal *seconds);

/* As 2017-11-25T08:30:00Z: ts_format_date(x).text lasts until the end of its statement. */
typedef struct {
    char text[48];
} ts_date_text;

ts_date_text ts_format_date(int64_t time, ts_time_unit unit);

/* Converts a time in `unit` to a whole number of `tick`, which is no coarser. False if that overflows. */
static inline bool ts_time_ticks(ts_decimal time, ts_time_unit unit, ts_time_unit tick, int64_t *ticks)
{
    const int64_t ratio = ts_time_ratio(unit, tick);
    return !__builtin_mul_overflow(time.whole, ratio, ticks) &&
           !__builtin_add_overflow(*ticks, time.billionths * ratio / 1000000000, ticks);
}

/* Reads a length of time such as 90, 15m, 6h, 1d or 2w as a positive number of seconds. */
bool ts_duration_parse(const char *text, int64_t *seconds);
