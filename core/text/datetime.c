#include "core/text/datetime.h"

#include "core/base/c_locale.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, LONGEST_DATE = 127 };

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
            for (int64_t place = 100000000; text->at < text->end && ts_is_digit(*text->at); place /= 10)
                time->billionths += place * (*text->at++ - '0');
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

bool ts_field_formatted_date(ts_field field, const char *format, ts_decimal *seconds)
{
    char text[LONGEST_DATE + 1];
    if (field.length > LONGEST_DATE)
        return false;
    const int length = ts_field_copy(field, text);
    text[length] = '\0';
    struct tm date = {.tm_year = 70, .tm_mday = 1};
    int64_t days;
    if (ts_strptime(text, format, &date) != text + length ||
        !count_days(date.tm_year + 1900, date.tm_mon + 1, date.tm_mday, &days))
        return false;
    const int clock = date.tm_hour * HOUR + date.tm_min * MINUTE + date.tm_sec;
    *seconds = (ts_decimal){days * DAY + clock - date.tm_gmtoff, 0};
    return true;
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
