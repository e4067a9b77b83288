/* Parsing the tests of --where. */
#include "io/log/columns.h"

static ts_field without_blanks(const char *at, const char *end)
{
    while (at < end && *at == ' ')
        at++;
    while (at < end && end[-1] == ' ')
        end--;
    return (ts_field){at, (int)(end - at), TS_BARE};
}

/* A bound need not be spelled as the column is: it may be a date, or a number whose size tells another unit. */
static ts_status parse_time_bound(const ts_log_columns *columns, ts_field bound, int64_t *ticks, ts_error *error)
{
    ts_decimal time;
    if (ts_field_decimal(bound, &time)) {
        const ts_time_unit unit = ts_time_unit_of(time.whole);
        if (columns->options->time_unit < 0 && !columns->time_format && ts_time_is_dated(time.whole) &&
            unit <= columns->tick && ts_time_ticks(time, unit, columns->tick, ticks))
            return TS_OK;
    } else if (ts_field_date(bound, &time) && ts_time_ticks(time, TS_SECONDS, columns->tick, ticks)) {
        return TS_OK;
    }
    return ts_log_parse_time(columns, bound, ticks, error);
}

ts_status ts_log_parse_where(const ts_log_columns *columns, const char *text, ts_where *filter, ts_error *error)
{
    const char *sign = text + strcspn(text, "<>=!");
    const ts_field name = without_blanks(text, sign);
    if (name.length == 0 || !*sign || (*sign == '!' && sign[1] != '='))
        return ts_invalid(error, TS_PARAM(where) " %s: is not a column, one of = != < <= > >=, and a value", text);
    *filter = (ts_where){.less = *sign == '<' || *sign == '!',
                         .equal = *sign == '=' || (*sign != '!' && sign[1] == '='),
                         .greater = *sign == '>' || *sign == '!',
                         .ordered = *sign == '<' || *sign == '>',
                         .values = sign + 1 + (sign[1] == '=')};
    if (ts_log_find_column(columns->file, name, &filter->column, error))
        return TS_FAILED;
    if (!filter->ordered)
        return TS_OK;
    const ts_field bound = without_blanks(filter->values, strchr(text, '\0'));
    if (filter->column != columns->column[TS_TIME])
        return ts_field_decimal(bound, &filter->bound)
                   ? TS_OK
                   : ts_invalid(error, TS_PARAM(where) " %s: '%.*s' is not a number", text, TS_SHOW_FIELD(bound));
    if (parse_time_bound(columns, bound, &filter->bound.whole, error) == TS_OK)
        return TS_OK;
    error->status = TS_INVALID;
    return ts_error_at(error, TS_PARAM(where) " %s", text);
}
