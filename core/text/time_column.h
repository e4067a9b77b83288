/* A column of times: telling from its first values how they are written, and then reading each. */
#pragma once

#include "core/text/datetime.h"

/* What a user may say that a column's numbers count: a ts_time_unit, or a spreadsheet's days since 1899-12-30. */
enum { TS_UNIT_UNSAID = -1, TS_DAYS = TS_NANOSECONDS + 1 };
#define TS_TIME_CHOICES TS_TIME_UNITS "|days"

enum { TS_DIGIT_DATE_FORMS = 13 };

/* What the first values that are not missing look like. Starts zeroed. */
typedef struct {
    int values;
    int dates;  /* of ISO 8601, other than digits alone */
    int clocks; /* that may be times of day, as 8:30 or 830 */
    int dated;  /* numbers that are large enough to tell their unit */
    int in_unit[TS_NANOSECONDS + 1];
    int spell[TS_DIGIT_DATE_FORMS], fill[TS_DIGIT_DATE_FORMS]; /* numbers that spell a date, and have all its digits */
} ts_time_census;

void ts_time_census_add(ts_time_census *census, ts_field field);
void ts_time_census_add_number(ts_time_census *census, ts_decimal number);

/* Reads a number that spells a date of the years 1900 to 2099, as 20171125 or 20171125083000 does. */
bool ts_time_compact_date(ts_decimal number, ts_decimal *seconds);

/* How a column is read. It holds no pointers. */
typedef struct {
    ts_time_unit unit; /* of numbers; seconds for dates and days */
    bool unit_said;    /* otherwise a number whose size tells another unit is refused */
    bool days;
    bool dates;                       /* the column holds dates, among which a small number is no time */
    bool undated;                     /* small numbers of no stated unit: they give an order, but no dates */
    char format[TS_LONGEST_DATE + 1]; /* of the dates; empty for numbers and ISO 8601 */
} ts_time_form;

/* Settles the form from the census and from what the user said, which is TS_UNIT_UNSAID and NULL if nothing. Refuses
 * numbers that may as well be dates, and names the parameters time_format and time_unit. */
ts_status ts_time_form_choose(ts_time_form *form, const ts_time_census *census, int unit, const char *format,
                              ts_error *error);

/* The step in which a log's times are held while it is read. */
static inline ts_time_unit ts_time_tick(const ts_time_form *first)
{
    return first->unit == TS_NANOSECONDS ? TS_NANOSECONDS : TS_MICROSECONDS;
}

/* Reads a value that is not missing as ticks since 1970, or says why it is no time. `tick` is no coarser than
 * form->unit. */
ts_status ts_time_read(const ts_time_form *form, ts_field field, ts_time_unit tick, int64_t *ticks, ts_error *error);
ts_status ts_time_read_number(const ts_time_form *form, ts_decimal number, ts_time_unit tick, int64_t *ticks,
                              ts_error *error);

/* Reads what times are compared with. It need not be spelled as they are: it may be a date, or a number whose size
 * tells another unit. */
ts_status ts_time_read_bound(const ts_time_form *form, ts_field bound, ts_time_unit tick, int64_t *ticks,
                             ts_error *error);

/* The coarsest unit, from `unit` on, that holds a time whole. */
static inline ts_time_unit ts_time_unit_holding(int64_t ticks, ts_time_unit tick, ts_time_unit unit)
{
    while (ticks % ts_time_ratio(unit, tick) != 0)
        unit++;
    return unit;
}

/* Refuses to take an undated column for dates. */
ts_status ts_time_refuse_undated(ts_error *error);
