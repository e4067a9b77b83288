#include "core/text/datetime.h"

#include "core/base/c_locale.h"

#include <inttypes.h>
#include <stdio.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

typedef struct {
    const char *at, *end;
} cursor;

const char *ts_time_unit_name(ts_time_unit unit)
{
    static const char *const names[] = {"s", "ms", "us", "ns"};
    return names[unit];
}

/* Moves past one of `choices`, if it comes next. */
static bool take(cursor *text, const char *choices)
{
    for (; *choices && text->at < text->end; choices++)
        if (*text->at == *choices) {
            text->at++;
            return true;
        }
    return false;
}

static bool take_number(cursor *text, int fewest, int most, int highest, int *value)
{
    int digits = 0;
    for (*value = 0; digits < most && text->at < text->end && ts_is_digit(*text->at); digits++)
        *value = *value * 10 + (*text->at++ - '0');
    return digits >= fewest && *value <= highest;
}

/* Days since 1970. False if there is no such day. */
static bool count_days(int year, int month, int day, int64_t *days)
{
    static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    const bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (year < 1 || month < 1 || day < 1 || day > before[month] - before[month - 1] + (leap && month == 2))
        return false;
    const int past = year - 1;
    const int days_to_1970 = 719162;
    *days = past * 365 + past / 4 - past / 100 + past / 400 + before[month - 1] + (leap && month > 2) + day - 1 -
            days_to_1970;
    return true;
}

static int64_t take_billionths(cursor *text)
{
    int64_t billionths = 0;
    for (int64_t place = 100000000; text->at < text->end && ts_is_digit(*text->at); place /= 10)
        billionths += place * (*text->at++ - '0');
    return billionths;
}

static bool take_clock(cursor *text, ts_decimal *time)
{
    int hour;
    int minute;
    int second = 0;
    if (!take_number(text, 1, 2, 24, &hour))
        return false;
    time->whole += (int64_t)hour * HOUR;
    if (text->at == text->end || strchr("Zz+-", *text->at))
        return true;
    const bool colons = take(text, ":");
    if (!take_number(text, 2, 2, 59, &minute))
        return false;
    if (colons ? take(text, ":") : text->at < text->end && ts_is_digit(*text->at)) {
        if (!take_number(text, 2, 2, 60, &second))
            return false;
        if (take(text, ".,"))
            time->billionths = take_billionths(text);
    }
    time->whole += minute * MINUTE + second;
    return hour < 24 || minute + second == 0;
}

static bool take_zone(cursor *text, ts_decimal *time)
{
    take(text, " ");
    if (text->at == text->end || take(text, "Zz"))
        return true;
    if (take(text, "Uu"))
        return take(text, "Tt") && take(text, "Cc");
    const int sign = *text->at == '-' ? -1 : 1;
    int hours;
    int minutes = 0;
    if (!take(text, "+-") || !take_number(text, 2, 2, 23, &hours))
        return false;
    if ((take(text, ":") || text->at < text->end) && !take_number(text, 2, 2, 59, &minutes))
        return false;
    time->whole -= (int64_t)sign * (hours * HOUR + minutes * MINUTE);
    return true;
}

bool ts_field_date(ts_field field, ts_decimal *seconds)
{
    cursor text = {field.at, field.at + field.length};
    int year;
    int month;
    int day;
    int64_t days;
    if (!take_number(&text, 4, 4, 9999, &year))
        return false;
    const bool marks = take(&text, "-/.");
    if (!take_number(&text, 2 - marks, 2, 12, &month) || marks != take(&text, "-/.") ||
        !take_number(&text, 2 - marks, 2, 31, &day) || !count_days(year, month, day, &days))
        return false;
    *seconds = (ts_decimal){days * DAY, 0};
    if (take(&text, "Tt ") && !(take_clock(&text, seconds) && take_zone(&text, seconds)))
        return false;
    return text.at == text.end;
}

/* The first conversion of a format that has one of `letters`, or NULL. */
static const char *find_conversion(const char *format, const char *letters)
{
    for (const char *at = format; (at = strchr(at, '%')) && at[1]; at += 2)
        if (strchr(letters, at[1]))
            return at;
    return NULL;
}

ts_status ts_date_format_check(const char *format, ts_error *error)
{
    if (strlen(format) > TS_LONGEST_DATE)
        return ts_invalid(error, TS_PARAM(time_format) " is longer than the limit of %d bytes", TS_LONGEST_DATE);
    if (!find_conversion(format, "pP") != !find_conversion(format, "Il"))
        return ts_invalid(
            error, TS_PARAM(time_format) " %s: hours of 1 to 12 are %%I with %%p, and of 0 to 23 %%H alone", format);
    if (find_conversion(format, "M") && !find_conversion(format, "HIkl"))
        return ts_invalid(error, TS_PARAM(time_format) " %s: %%M is the minute, and %%m the month", format);
    return TS_OK;
}

int ts_date_format_digits(const char *format)
{
    int digits = 0;
    for (; format[0] == '%' && ts_is_among(format[1], "YymdHMS"); format += 2)
        digits += format[1] == 'Y' ? 4 : 2;
    return *format ? 0 : digits;
}

static bool count_seconds(const struct tm *date, ts_decimal *seconds)
{
    int64_t days;
    if (date->tm_year + 1900 < 1000 || date->tm_mon > 11 || date->tm_hour > 23 || date->tm_min > 59 ||
        date->tm_sec > 60 || !count_days(date->tm_year + 1900, date->tm_mon + 1, date->tm_mday, &days))
        return false;
    const int clock = date->tm_hour * HOUR + date->tm_min * MINUTE + date->tm_sec;
    *seconds = (ts_decimal){days * DAY + clock - date->tm_gmtoff, 0};
    return true;
}

bool ts_number_date(int64_t number, const char *format, ts_decimal *seconds)
{
    struct tm date = {.tm_year = 70, .tm_mday = 1};
    for (int at = (int)strlen(format) - 1; at > 0 && number >= 0; at -= 2) {
        const int size = format[at] == 'Y' ? 10000 : 100;
        const int part = (int)(number % size);
        number /= size;
        switch (format[at]) {
        case 'Y':
            date.tm_year = part - 1900;
            break;
        case 'y':
            date.tm_year = part < 69 ? part + 100 : part;
            break;
        case 'm':
            date.tm_mon = part - 1;
            break;
        case 'd':
            date.tm_mday = part;
            break;
        case 'H':
            date.tm_hour = part;
            break;
        case 'M':
            date.tm_min = part;
            break;
        default:
            date.tm_sec = part;
        }
    }
    return number == 0 && count_seconds(&date, seconds);
}

/* strptime lacks %f and ignores %Z. So this reads the first of them, and cuts it out of the format and the text. */
static bool cut_conversion(char *text, char *format, int at, int64_t *billionths)
{
    const char letter = format[at + 1];
    format[at] = '\0';
    const char *found = ts_strptime(text, format, &(struct tm){0});
    memmove(format + at, format + at + 2, strlen(format + at + 2) + 1);
    if (!found)
        return false;
    cursor part = {found, strchr(found, '\0')};
    if (letter == 'f')
        *billionths = take_billionths(&part);
    else
        part.at += strspn(found, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
    const ts_field taken = {found, (int)(part.at - found), TS_BARE};
    if (taken.length == 0 || (letter == 'Z' && !ts_field_is_one_of(taken, "UTC,GMT,Z")))
        return false;
    memmove(text + (found - text), part.at, (size_t)(part.end - part.at) + 1);
    return true;
}

bool ts_field_formatted_date(ts_field field, const char *format, ts_decimal *seconds)
{
    int64_t number;
    if (ts_date_format_digits(format) > 0 && ts_field_whole(field, &number))
        return ts_number_date(number, format, seconds);
    char text[TS_LONGEST_DATE + 1];
    char rest[TS_LONGEST_DATE + 1];
    if (field.length > TS_LONGEST_DATE || strlen(format) > TS_LONGEST_DATE)
        return false;
    const int length = ts_field_copy(field, text);
    text[length] = '\0';
    if ((int)strlen(text) != length)
        return false;
    memcpy(rest, format, strlen(format) + 1);
    int64_t billionths = 0;
    for (const char *own; (own = find_conversion(rest, "fZ"));)
        if (!cut_conversion(text, rest, (int)(own - rest), &billionths))
            return false;
    struct tm date = {.tm_year = 70, .tm_mday = 1};
    const char *end = ts_strptime(text, rest, &date);
    if (!end || *end || !count_seconds(&date, seconds))
        return false;
    seconds->billionths = billionths;
    return true;
}

ts_date_text ts_format_date(int64_t time, ts_time_unit unit)
{
    const int64_t ratio = ts_time_ratio(TS_SECONDS, unit);
    const time_t seconds = time / ratio - (time % ratio < 0);
    ts_date_text shown;
    struct tm date;
    if (!gmtime_r(&seconds, &date) || !strftime(shown.text, sizeof shown.text, "%Y-%m-%dT%H:%M:%SZ", &date))
        snprintf(shown.text, sizeof shown.text, "%" PRId64 " %s", time, ts_time_unit_name(unit));
    return shown;
}

bool ts_duration_parse(const char *text, int64_t *seconds)
{
    static const char letters[] = "smhdw";
    static const int lengths[] = {1, MINUTE, HOUR, DAY, 7 * DAY};
    char *end;
    const int64_t count = ts_strtoll(text, &end);
    const char *letter = *end ? strchr(letters, *end | ' ') : letters;
    if (count < 1 || !letter || (*end && end[1]))
        return false;
    *seconds = ts_size_multiply(count, lengths[letter - letters]);
    return *seconds < INT64_MAX;
}
