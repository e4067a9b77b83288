/* Nothing here passes a line end, so a damaged line spoils no other. Values that are not wanted are only matched for
 * their quotes and brackets, which is what makes this several times as fast as a parser that builds them. */
#include "core/text/json.h"

bool ts_column_names_add(ts_column_names *names, ts_field name)
{
    const int start = names->start[names->count];
    if (names->count == TS_MAX_FIELDS || name.length > TS_COLUMN_NAME_BYTES - start)
        return false;
    names->start[++names->count] = start + ts_field_copy(name, names->text + start);
    return true;
}

bool ts_json_starts(const char *at, const char *end)
{
    while (at < end && ts_is_among(*at, " \t\r\n["))
        at++;
    if (at == end || *at++ != '{')
        return false;
    while (at < end && ts_is_among(*at, " \t\r\n"))
        at++;
    return at < end && ts_is_among(*at, "\"'}");
}

static inline const char *skip_blanks(const char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

/* These return the end of what they took, or NULL. */
static inline const char *take_string(const char *open, ts_field *field)
{
    ts_quoting quoting = TS_BARE;
    for (const char *at = open + 1;; at++) {
        at = ts_find_either(at, '"', '\\');
        if (*at == '"') {
            *field = (ts_field){open + 1, (int)(at - open - 1), quoting};
            return at + 1;
        }
        if (*at == '\\') {
            quoting = TS_ESCAPED;
            at++;
        }
        if (ts_is_line_end(*at))
            return NULL;
    }
}

static const char *take_nested(const char *open, ts_field *field)
{
    const char *at = open;
    for (int depth = 0; depth > 0 || at == open;) {
        if (ts_is_line_end(*at))
            return NULL;
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        at = *at == '"' ? take_string(at, field) : at + 1;
        if (!at)
            return NULL;
    }
    *field = (ts_field){open, (int)(at - open), TS_NESTED};
    return at;
}

static inline const char *take_literal(const char *first, ts_field *field)
{
    const char *at = first;
    while ((uint8_t)*at > '"' && *at != ',' && *at != '}')
        at++;
    *field = (ts_field){first, (int)(at - first), TS_BARE};
    if (ts_is_digit(*first) || *first == '-')
        return at;
    if (field->length == 4 && memcmp(first, "null", 4) == 0)
        field->length = 0;
    else if (!ts_field_is_one_of(*field, "true,false,NaN,Infinity"))
        return NULL;
    return at;
}

/* Takes `"key": value` and the blanks after it. */
static inline const char *take_member(const char *at, ts_field *key, ts_field *value)
{
    if (*at != '"' || !(at = take_string(at, key)) || *(at = skip_blanks(at)) != ':')
        return NULL;
    at = skip_blanks(at + 1);
    if (*at == '"') {
        at = take_string(at, value);
        if (at && value->length > 0 &&
            ((signed char)value->at[0] <= ' ' || (signed char)value->at[value->length - 1] <= ' '))
            *value = ts_field_trimmed(value->at, value->at + value->length, value->quoting);
    } else {
        at = *at == '[' || *at == '{' ? take_nested(at, value) : take_literal(at, value);
    }
    return at ? skip_blanks(at) : NULL;
}

/* Lines mostly keep one order of keys, so the search starts at `likely`. Returns -1 for an unknown key. */
static inline int find_key(const ts_column_names *keys, ts_field key, int likely)
{
    char plain[256];
    if (key.quoting == TS_ESCAPED && key.length <= (int)sizeof plain)
        key = (ts_field){plain, ts_field_copy(key, plain), TS_BARE};
    for (int tried = 0, column = likely; tried < keys->count; tried++, column++) {
        column = column < keys->count ? column : 0;
        const ts_field name = ts_column_name(keys, column);
        if (name.length == key.length && memcmp(name.at, key.at, (size_t)key.length) == 0)
            return column;
    }
    return -1;
}

void ts_json_add_keys(ts_column_names *keys, const char *at)
{
    ts_field key, value;
    at = skip_blanks(ts_skip_mark(at));
    for (char before = '{'; *at == before && (at = take_member(skip_blanks(at + 1), &key, &value)); before = ',')
        if (find_key(keys, key, 0) < 0)
            ts_column_names_add(keys, key);
}

/* Takes an object and the blanks after it. A field that has been given no longer points to the object's start. */
static const char *take_object(ts_record *record, const char *open, const ts_column_names *keys)
{
    const char *at = skip_blanks(open + 1);
    for (int column = -1; *at != '}';) {
        ts_field key, value;
        if (!(at = take_member(at, &key, &value)) || (*at != ',' && *at != '}'))
            return NULL;
        at = *at == ',' ? skip_blanks(at + 1) : at;
        if ((column = find_key(keys, key, column + 1)) < 0)
            continue;
        if (record->field[column].at != open)
            return NULL;
        record->field[column] = value;
        record->quoted |= value.quoting == TS_ESCAPED;
    }
    return skip_blanks(at + 1);
}

const char *ts_json_split(ts_record *record, const char *at, const char *end, const ts_column_names *keys)
{
    at = skip_blanks(ts_skip_mark(at));
    for (int column = 0; column < keys->count; column++)
        record->field[column] = (ts_field){at, 0, TS_BARE};
    record->lines = 1;
    record->cut_short = record->quoted = false;
    const char *stop = *at == '{' ? take_object(record, at, keys) : at;
    const bool whole = stop && ts_is_line_end(*stop);
    record->count = record->filled = !whole ? -1 : stop == at ? 0 : keys->count;
    return ts_past_line_end(whole ? stop : ts_line_end(at), end);
}
