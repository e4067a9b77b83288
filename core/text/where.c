#include "core/text/where.h"

ts_status ts_where_parse(ts_where *where, const char *text, ts_error *error)
{
    const char *sign = text + strcspn(text, "<>=!");
    const ts_field column = ts_field_trimmed(text, sign, TS_BARE);
    if (column.length == 0 || !*sign || (*sign == '!' && sign[1] != '='))
        return ts_invalid(error, TS_PARAM(where) " %s: is not a column, one of = != < <= > >=, and a value", text);
    *where = (ts_where){.column = column,
                        .values = ts_field_trimmed(sign + 1 + (sign[1] == '='), strchr(sign, '\0'), TS_BARE),
                        .less = *sign == '<' || *sign == '!',
                        .equal = *sign == '=' || (*sign != '!' && sign[1] == '='),
                        .greater = *sign == '>' || *sign == '!',
                        .ordered = *sign == '<' || *sign == '>'};
    return TS_OK;
}

ts_status ts_where_read_bound(ts_where *where, ts_error *error)
{
    if (!where->ordered || ts_field_decimal(where->values, &where->bound))
        return TS_OK;
    return ts_invalid(error, TS_PARAM(where) " %s: '%.*s' is not a number", where->column.at,
                      TS_SHOW_FIELD(where->values));
}

bool ts_where_next_value(ts_field *rest, ts_field *value)
{
    if (rest->length < 0)
        return false;
    const char *end = rest->at + rest->length;
    const char *comma = memchr(rest->at, ',', (size_t)rest->length);
    *value = ts_field_trimmed(rest->at, comma ? comma : end, TS_BARE);
    *rest = comma ? (ts_field){comma + 1, (int)(end - comma - 1), TS_BARE} : (ts_field){end, -1, TS_BARE};
    if (value->length >= 2 && ts_is_among(value->at[0], "'\"") && value->at[value->length - 1] == value->at[0])
        *value = (ts_field){value->at + 1, value->length - 2, TS_BARE};
    return true;
}

static bool is_among(ts_field field, ts_field values)
{
    ts_decimal number, wanted;
    const bool numeric = ts_field_decimal(field, &number);
    for (ts_field value; ts_where_next_value(&values, &value);)
        if (numeric && ts_field_decimal(value, &wanted) ? ts_decimal_compare(number, wanted) == 0
                                                        : ts_field_equals(field, value))
            return true;
    return false;
}

ts_status ts_where_test(const ts_where *where, ts_field field, const ts_missing *missing, bool *passes, ts_error *error)
{
    ts_decimal number;
    if (!ts_field_is_utf8(field))
        return ts_fail(error, "column %.*s is not UTF-8 text", TS_SHOW_FIELD(where->column));
    if (!where->ordered)
        *passes = is_among(field, where->values) == where->equal;
    else if (ts_field_is_missing(field, missing))
        *passes = false;
    else if (ts_field_decimal(field, &number))
        *passes = ts_where_accepts(where, ts_decimal_compare(number, where->bound));
    else
        return ts_fail(error, "column %.*s has '%.*s', but " TS_PARAM(where) " needs a plain number",
                       TS_SHOW_FIELD(where->column), TS_SHOW_FIELD(field));
    return TS_OK;
}
