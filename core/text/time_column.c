#include "core/text/time_column.h"

#include <inttypes.h>
#include <stdio.h>

/* The ways in which digits alone spell a date. The first ISO_FORMS are read unasked. Ten digits with the day first are
 * not among them, since a day of Unix seconds can spell those. */
static const struct {
    const char *format;
    int64_t least; /* that has all its digits */
    int fraction;  /* what the digits of %f divide by */
} digit_dates[TS_DIGIT_DATE_FORMS] = {
    {"%Y%m%d", 10000000, 1},
    {"%Y%m%d%H%M%S", 10000000000000, 1},
    {"%Y%m%d%H", 1000000000, 1},
    {"%Y%m%d%H%M", 100000000000, 1},
    {"%Y%m%d%H%M%S", 10000000000000000, 1000},
    {"%d%m%Y", 0, 1},
    {"%m%d%Y", 0, 1},
    {"%d%m%Y%H%M", 100000000000, 1},
    {"%m%d%Y%H%M", 0, 1},
    {"%d%m%Y%H%M%S", 10000000000000, 1},
    {"%m%d%Y%H%M%S", 0, 1},
    {"%d%m%y", 100000, 1},
    {"%m%d%y", 100000, 1},
};

enum { ISO_FORMS = 2, DAY = 86400, DAYS_TO_1970 = 25569 };

#define YEAR_1900 (-2208988800)
#define YEAR_2100 4102444800

static bool spells_date(ts_decimal number, int form, ts_decimal *seconds)
{
    return number.billionths == 0 &&
           ts_number_date(number.whole / digit_dates[form].fraction, digit_dates[form].format, seconds) &&
           seconds->whole >= YEAR_1900 && seconds->whole < YEAR_2100;
}

bool ts_time_compact_date(ts_decimal number, ts_decimal *seconds)
{
    for (int i = 0; i < ISO_FORMS; i++)
        if (spells_date(number, i, seconds))
            return true;
    return false;
}

void ts_time_census_add_number(ts_time_census *census, ts_decimal number)
{
    census->values++;
    census->in_unit[ts_time_unit_of(number.whole)]++;
    census->dated += ts_time_is_dated(number.whole);
    census->clocks += number.whole < 240000;
    for (int i = 0; i < TS_DIGIT_DATE_FORMS; i++) {
        ts_decimal date;
        if (spells_date(number, i, &date)) {
            census->spell[i]++;
            census->fill[i] += number.whole >= digit_dates[i].least;
        }
    }
}

void ts_time_census_add(ts_time_census *census, ts_field field)
{
    ts_decimal value;
    if (ts_field_decimal(field, &value)) {
        ts_time_census_add_number(census, value);
        return;
    }
    census->values++;
    census->dates += ts_field_date(field, &value);
    census->clocks += field.length > 2 && (field.at[1] == ':' || field.at[2] == ':');
}

ts_status ts_time_form_choose(ts_time_form *form, const ts_time_census *census, int unit, const char *format,
                              ts_error *error)
{
    *form = (ts_time_form){.unit_said = unit != TS_UNIT_UNSAID, .days = unit == TS_DAYS};
    if (form->unit_said && !form->days)
        form->unit = (ts_time_unit)unit;
    for (int i = 0; i < TS_DIGIT_DATE_FORMS && !format && !form->unit_said; i++) {
        if (i < ISO_FORMS && 2 * census->spell[i] > census->values)
            format = digit_dates[i].format;
        else if (census->fill[i] > 0 && 10 * census->spell[i] >= 9 * census->values)
            return ts_fail(error,
                           "the times are digits that also spell dates; give their order, as in " TS_PARAM(
                               time_format) " '%s%s', or " TS_PARAM(time_unit) " if they count from 1970",
                           digit_dates[i].format, digit_dates[i].fraction > 1 ? "%f" : "");
    }
    if (format) {
        snprintf(form->format, sizeof form->format, "%s", format);
        return ts_date_format_check(format, error);
    }
    if (form->unit_said)
        return TS_OK;
    for (ts_time_unit finer = TS_MILLISECONDS; finer <= TS_NANOSECONDS; finer++)
        if (census->in_unit[finer] >= ts_max(census->in_unit[form->unit], 1))
            form->unit = finer;
    form->dates = 2 * census->dates > census->values;
    form->undated = census->values > 0 && census->dates + census->dated == 0 && census->in_unit[TS_SECONDS] > 0;
    return TS_OK;
}

static ts_status count_ticks(ts_decimal time, ts_time_unit unit, ts_time_unit tick, int64_t *ticks, ts_error *error)
{
    return ts_time_ticks(time, unit, tick, ticks)
               ? TS_OK
               : ts_fail(error, "the time %" PRId64 " is too far from 1970", time.whole);
}

/* To the nearest millisecond, which is as fine as a spreadsheet's times are. */
static ts_decimal days_as_seconds(ts_decimal days)
{
    const int64_t milliseconds = (days.billionths * DAY + 500000) / 1000000;
    return (ts_decimal){(days.whole - DAYS_TO_1970) * DAY + milliseconds / 1000, milliseconds % 1000 * 1000000};
}

ts_status ts_time_read_number(const ts_time_form *form, ts_decimal number, ts_time_unit tick, int64_t *ticks,
                              ts_error *error)
{
    const int64_t last_day = 2958465; /* 9999-12-31 */
    const int64_t whole = number.whole;
    if (*form->format) {
        if (number.billionths != 0 || !ts_date_format_digits(form->format) ||
            !ts_number_date(whole, form->format, &number))
            return ts_fail(error, "the time %" PRId64 " does not fit the format '%s'", whole, form->format);
        return count_ticks(number, TS_SECONDS, tick, ticks, error);
    }
    if (form->days && (whole < 0 || whole > last_day))
        return ts_fail(error, "the time %" PRId64 " is not a spreadsheet's day number", whole);
    if (form->dates && !ts_time_is_dated(whole))
        return ts_fail(error, "the time %" PRId64 " is a small number among dates", whole);
    if (!form->unit_said && ts_time_is_dated(whole) && ts_time_unit_of(whole) != form->unit)
        return ts_fail(error,
                       "the time %" PRId64 " is too %s for the unit of the first rows (%s); give " TS_PARAM(time_unit),
                       whole, ts_time_unit_of(whole) > form->unit ? "large" : "small", ts_time_unit_name(form->unit));
    return count_ticks(form->days ? days_as_seconds(number) : number, form->unit, tick, ticks, error);
}

static ts_status refuse_format(const char *format, ts_field field, ts_error *error)
{
    ts_error_set(error, TS_FAILED, "the time '%.*s' does not fit the format '%s'", TS_SHOW_FIELD(field), format);
    if (strstr(format, "%Y"))
        ts_error_append(error, "; %%Y is a year of four digits, and %%y one of two");
    if (strstr(format, "%Z"))
        ts_error_append(error, "; %%Z is only UTC or GMT, since other names stand for several zones");
    return TS_FAILED;
}

ts_status ts_time_read(const ts_time_form *form, ts_field field, ts_time_unit tick, int64_t *ticks, ts_error *error)
{
    ts_decimal time;
    if (*form->format) {
        if (!ts_field_formatted_date(field, form->format, &time))
            return refuse_format(form->format, field, error);
    } else if (ts_field_decimal(field, &time)) {
        return ts_time_read_number(form, time, tick, ticks, error);
    } else if (ts_field_is_number(field)) {
        return ts_fail(error, "the time '%.*s' may have been rounded or grouped; write all its digits, and no more",
                       TS_SHOW_FIELD(field));
    } else if (!ts_field_date(field, &time)) {
        return ts_fail(error,
                       "the time '%.*s' is neither a plain number nor an ISO 8601 date; other dates need " TS_PARAM(
                           time_format) ", such as '%%d/%%m/%%Y %%H:%%M'",
                       TS_SHOW_FIELD(field));
    }
    return count_ticks(time, TS_SECONDS, tick, ticks, error);
}

ts_status ts_time_refuse_undated(ts_error *error)
{
    return ts_fail(error, "the times are small numbers, which tell no date; give " TS_PARAM(
                              time_unit) " days if they are a "
                                         "spreadsheet's, " TS_PARAM(time_unit) " s if they are seconds, or " TS_PARAM(
                                             time_format));
}

ts_status ts_time_read_bound(const ts_time_form *form, ts_field bound, ts_time_unit tick, int64_t *ticks,
                             ts_error *error)
{
    ts_decimal time;
    const bool number = ts_field_decimal(bound, &time);
    const bool sized = number && ts_time_is_dated(time.whole) && ts_time_unit_of(time.whole) <= tick;
    if (!number && ts_field_date(bound, &time))
        return form->undated ? ts_time_refuse_undated(error) : count_ticks(time, TS_SECONDS, tick, ticks, error);
    if (*form->format && ts_time_read(form, bound, tick, ticks, error) == TS_OK)
        return TS_OK;
    /* Beside dates or Unix times, 20171125 is no moment in 1970, and 20171125083000 none in 2609. */
    ts_decimal date;
    if (number && !form->undated && (!form->unit_said || form->days || ts_time_is_dated(time.whole)) &&
        ts_time_compact_date(time, &date))
        return count_ticks(date, TS_SECONDS, tick, ticks, error);
    if (sized && (!form->unit_said || form->days))
        return count_ticks(time, ts_time_unit_of(time.whole), tick, ticks, error);
    return ts_time_read(form, bound, tick, ticks, error);
}
