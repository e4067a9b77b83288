#include "core/fields.h"

#include <strings.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's first byte is taken to be its lowest");

#define EACH_BYTE 0x0101010101010101U

static bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

static bool is_separator(const char *at, const char *end, ts_separator separator)
{
    return *at == separator.byte && (!separator.doubled || (at + 1 < end && at[1] == separator.byte));
}

/* The first separator or line end. Eight bytes are tested at once for the separator and for control characters. */
static inline const char *find_field_end(const char *at, const char *end, ts_separator separator)
{
    for (;;) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        const uint64_t others = word ^ EACH_BYTE * (unsigned char)separator.byte;
        const uint64_t marks =
            (((others - EACH_BYTE) & ~others) | ((word - EACH_BYTE * ('\r' + 1)) & ~word)) & EACH_BYTE * 0x80;
        if (marks == 0) {
            at += sizeof word;
            continue;
        }
        at += __builtin_ctzll(marks) / 8;
        if (is_separator(at, end, separator) || is_line_end(*at))
            return at;
        at++;
    }
}

static ts_field trimmed(const char *at, const char *end, ts_quoting quoting)
{
    while (at < end && (*at == ' ' || *at == '\t'))
        at++;
    while (at < end && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    return (ts_field){at, (int)(end - at), quoting};
}

/* The first quote after `open` that is not doubled, or NULL. */
static const char *find_closing_quote(const char *open, const char *end, bool *cut_short)
{
    const char *limit = open + ts_min(end - open, TS_MAX_QUOTED);
    for (const char *at = open + 1; at < limit && (at = memchr(at, '"', (size_t)(limit - at))); at += 2)
        if (at[1] != '"')
            return at;
    *cut_short |= limit == end;
    return NULL;
}

/* A field that may have blanks or quotes around it. Returns its end. */
static const char *take_dressed(ts_record *record, const char *at, const char *end, ts_separator separator,
                                ts_field *field)
{
    while (*at == ' ' || (*at == '\t' && separator.byte != '\t'))
        at++;
    const char *close = *at == '"' ? find_closing_quote(at, end, &record->cut_short) : NULL;
    if (close) {
        const char *stop = find_field_end(close + 1, end, separator);
        if (trimmed(close + 1, stop, TS_BARE).length == 0) {
            for (const char *inside = at; inside < close; inside++)
                record->lines += *inside == '\n' || (*inside == '\r' && inside[1] != '\n');
            *field = trimmed(at + 1, close, TS_QUOTED);
            return stop;
        }
    }
    const char *stop = find_field_end(at, end, separator);
    *field = trimmed(at, stop, *at == '"' ? TS_UNCLOSED : TS_BARE);
    return stop;
}

const char *ts_record_split(ts_record *record, const char *at, const char *end, ts_separator separator)
{
    int count = 0;
    int filled = 0;
    record->lines = 1;
    record->cut_short = false;
    for (;; at += 1 + separator.doubled) {
        const char *stop = find_field_end(at, end, separator);
        ts_field field = {at, (int)(stop - at), TS_BARE};
        if ((unsigned char)*at <= '"' || (stop > at && (unsigned char)stop[-1] <= ' '))
            stop = take_dressed(record, at, end, separator, &field);
        if (count < TS_MAX_FIELDS)
            record->field[count] = field;
        count++;
        filled = field.length > 0 ? count : filled;
        at = stop;
        if (*at != separator.byte)
            break;
    }
    record->count = count;
    record->filled = filled;
    return at + 1 + (*at == '\r' && at + 1 < end && at[1] == '\n');
}

static const char *line_start(const char *text, const char *at)
{
    while (at > text && !is_line_end(at[-1]))
        at--;
    return at;
}

int64_t ts_whole_records(const char *text, int64_t size, ts_separator separator)
{
    /* A last CR may be half of a CRLF. */
    const char *end = line_start(text, text + size - (size > 0 && text[size - 1] == '\r'));
    ts_record record;
    const char *at = text;
    for (const char *quote; at < end && (quote = memchr(at, '"', (size_t)(end - at)));) {
        const char *start = line_start(at, quote);
        at = ts_record_split(&record, start, end, separator);
        if (record.cut_short)
            return start - text;
    }
    return end - text;
}

int ts_field_copy(ts_field field, char *to)
{
    int length = 0;
    for (int i = 0; i < field.length; i += 1 + (field.quoting == TS_QUOTED && field.at[i] == '"'))
        to[length++] = field.at[i];
    return length;
}

bool ts_field_equals(ts_field a, ts_field b)
{
    return a.length == b.length && strncasecmp(a.at, b.at, (size_t)a.length) == 0;
}

bool ts_field_decimal(ts_field field, ts_decimal *value)
{
    const char *at = field.at;
    const char *end = at + field.length;
    const bool negative = at < end && *at == '-';
    at += at < end && (*at == '-' || *at == '+');
    int64_t whole = 0;
    int64_t billionths = 0;
    bool digits = false;
    for (; at < end && ts_is_digit(*at); at++, digits = true)
        if (__builtin_mul_overflow(whole, 10, &whole) || __builtin_add_overflow(whole, *at - '0', &whole))
            return false;
    if (at < end && (*at == '.' || (*at == ',' && (end - at != 4 || whole == 0 || whole > 999)))) {
        int64_t place = 100000000;
        for (at++; at < end && ts_is_digit(*at); at++, place /= 10, digits = true)
            billionths += place * (*at - '0');
    }
    if (negative)
        *value = billionths > 0 ? (ts_decimal){-whole - 1, 1000000000 - billionths} : (ts_decimal){-whole, 0};
    else
        *value = (ts_decimal){whole, billionths};
    return digits && at == end;
}

bool ts_field_id(ts_field field, int64_t *value)
{
    const int sign = field.length > 0 && field.at[0] == '-';
    int length = sign;
    while (length < field.length && ts_is_digit(field.at[length]))
        length++;
    if (length == sign || (field.at[sign] == '0' && length > 1))
        return false;
    for (int i = length; i < field.length; i++)
        if (i == length ? field.at[i] != '.' && field.at[i] != ',' : field.at[i] != '0')
            return false;
    ts_decimal number;
    if (!ts_field_decimal(field, &number))
        return false;
    *value = number.whole;
    return true;
}
