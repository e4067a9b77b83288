#include "core/text/id_column.h"

#include "core/algo/string_dict.h"
#include "core/base/c_locale.h"
#include "core/text/csv.h"

#define DIGITS "0123456789"

static bool is_respelled_number(ts_field field)
{
    if (ts_field_is_number(field))
        return true;
    for (int i = field.at[0] == '-'; i < field.length; i++)
        if (!ts_is_among(field.at[i], DIGITS ".,' "))
            return false;
    return ts_field_has(field, DIGITS);
}

static bool is_code(ts_field field)
{
    bool letter = false;
    for (int i = 0; i < field.length; i++)
        letter |= (field.at[i] | ' ') >= 'a' && (field.at[i] | ' ') <= 'z';
    return letter && ts_field_has(field, DIGITS) && !ts_field_is_number(field);
}

/* In brackets, or several values that each have a digit, as the words of a title do not. */
static bool is_list(ts_field field)
{
    const char first = field.at[0];
    const char last = field.at[field.length - 1];
    if (first == '[' && last == ']')
        return true;
    const bool enclosed = (first == '(' && last == ')') || (first == '{' && last == '}');
    int count = 0;
    ts_field rest = field;
    for (ts_field value; ts_list_next(&rest, true, &value); count++)
        if (!enclosed && !ts_field_has(value, DIGITS))
            return false;
    return count > 1;
}

void ts_id_census_add(ts_id_census *census, ts_field field)
{
    int64_t id;
    census->values++;
    census->numbers += is_respelled_number(field);
    census->lists += is_list(field);
    census->padded |= ts_field_is_digits(field) && !ts_field_id(field, &id);
    if (!is_code(field))
        return;
    uint64_t hash = 1;
    for (int i = 0; i < field.length; i++)
        hash = (hash ^ (uint8_t)field.at[i]) * 0x100000001b3U;
    census->codes |= census->first_code != 0 && census->first_code != hash;
    census->first_code = census->first_code ? census->first_code : hash;
}

ts_status ts_name_check(ts_field field, const char *role, ts_error *error)
{
    if (!ts_field_is_utf8(field))
        return ts_fail(error, "the %s is not UTF-8 text; save the file as UTF-8, or convert it with iconv", role);
    if (field.quoting == TS_UNCLOSED)
        return ts_fail(error, "the %s %.*s has a quote that does not close at its end", role, TS_SHOW_FIELD(field));
    if (field.quoting == TS_NESTED)
        return ts_fail(error, "the %s %.*s is not one value%s", role, TS_SHOW_FIELD(field),
                       *field.at == '[' && *role == 'i' ? "; " TS_PARAM(sequences) " reads lists of items" : "");
    if (field.length > TS_LONGEST_NAME)
        return ts_fail(error, "the %s is longer than the limit of %d bytes", role, TS_LONGEST_NAME);
    return TS_OK;
}

ts_status ts_id_read(ts_field field, const char *role, int64_t *id, ts_error *error)
{
    if (ts_field_id(field, id))
        return TS_OK;
    if (ts_name_check(field, role, error))
        return TS_FAILED;
    return ts_fail(error,
                   "the %s '%.*s' is not a plain whole number; if these ids are text, give " TS_PARAM(text) " %s%s",
                   role, TS_SHOW_FIELD(field), role,
                   *role == 'i' && is_list(field) ? ", and if they are lists, " TS_PARAM(sequences) : "");
}

static ts_field without_type(ts_field name)
{
    for (int at = name.length - 1; at > 0; at--)
        if (name.at[at] == ':' && ts_field_is_one_of((ts_field){name.at + at + 1, name.length - at - 1, TS_BARE},
                                                     "token,float,token_seq,float_seq"))
            return (ts_field){name.at, at, TS_BARE};
    return name;
}

bool ts_column_names_match(ts_field a, ts_field b)
{
    a = without_type(a);
    b = without_type(b);
    for (int i = 0, j = 0;; i++, j++) {
        while (i < a.length && ts_is_among(a.at[i], " _-.#"))
            i++;
        while (j < b.length && ts_is_among(b.at[j], " _-.#"))
            j++;
        if (i == a.length || j == b.length)
            return i == a.length && j == b.length;
        if (!ts_equal_ignoring_case(a.at + i, b.at + j, 1))
            return false;
    }
}

bool ts_is_item_heading(ts_field field)
{
    static const char *const names[] = {TS_ITEM_COLUMN_NAMES,
                                        "items",
                                        "item_ids",
                                        "item_name",
                                        "item_names",
                                        "id",
                                        "ids",
                                        "name",
                                        "names",
                                        "target",
                                        "x"};
    for (int i = 0; i < TS_COUNT(names); i++)
        if (ts_column_names_match(field, ts_field_of(names[i])))
            return true;
    return false;
}
