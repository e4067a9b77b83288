#include "core/text/csv.h"

#include "core/base/c_locale.h"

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

/* Files with tabs are often written without quoting, and then two stray quotes would swallow the rows between them. */
static bool encloses_rows(const char *open, const char *close, ts_separator separator)
{
    int tabs = 0;
    bool line_end = false;
    for (const char *at = open; separator.byte == '\t' && at < close; at++) {
        tabs += *at == '\t';
        line_end |= is_line_end(*at);
    }
    return line_end && tabs >= 3;
}

/* A field that may have blanks or quotes around it. Returns its end. */
static const char *take_padded_or_quoted(ts_record *record, const char *at, const char *end, ts_separator separator,
                                         ts_field *field)
{
    while (*at == ' ' || (*at == '\t' && separator.byte != '\t'))
        at++;
    const char *close = *at == '"' ? find_closing_quote(at, end, &record->cut_short) : NULL;
    if (close && !encloses_rows(at, close, separator)) {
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
    for (at = ts_skip_mark(at);; at += 1 + separator.doubled) {
        const char *stop = find_field_end(at, end, separator);
        ts_field field = {at, (int)(stop - at), TS_BARE};
        if ((unsigned char)*at <= '"' || (stop > at && (unsigned char)stop[-1] <= ' '))
            stop = take_padded_or_quoted(record, at, end, separator, &field);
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
    for (int i = 0; i < field.length; length++) {
        to[length] = field.at[i];
        i += 1 + (field.quoting == TS_QUOTED && to[length] == '"');
    }
    return length;
}

bool ts_field_equals(ts_field a, ts_field b)
{
    return a.length == b.length && ts_equal_ignoring_case(a.at, b.at, a.length);
}

/* A number as it is written. */
typedef struct {
    bool negative, has_exponent;
    ts_field whole, fraction; /* digits */
    int exponent;
} numeral;

static ts_field take_digits(const char **at, const char *end)
{
    const char *first = *at;
    while (*at < end && ts_is_digit(**at))
        ++*at;
    return (ts_field){first, (int)(*at - first), TS_BARE};
}

static bool take_sign(const char **at, const char *end)
{
    const bool negative = *at < end && **at == '-';
    *at += negative || (*at < end && **at == '+');
    return negative;
}

static bool may_mark_thousands(const numeral *number)
{
    return !number->has_exponent && number->fraction.length == 3 && number->whole.length >= 1 &&
           number->whole.length <= 3 && number->whole.at[0] != '0';
}

static bool split_numeral(ts_field field, numeral *number)
{
    const char *at = field.at;
    const char *end = at + field.length;
    *number = (numeral){.negative = take_sign(&at, end)};
    number->whole = take_digits(&at, end);
    const bool comma = at < end && *at == ',';
    at += comma || (at < end && *at == '.');
    number->fraction = take_digits(&at, end);
    number->has_exponent = at < end && (*at == 'e' || *at == 'E');
    if (number->has_exponent) {
        at++;
        const int sign = take_sign(&at, end) ? -1 : 1;
        const ts_field digits = take_digits(&at, end);
        if (digits.length < 1 || digits.length > 3)
            return false;
        for (int i = 0; i < digits.length; i++)
            number->exponent = number->exponent * 10 + sign * (digits.at[i] - '0');
    }
    return at == end && number->whole.length + number->fraction.length > 0 &&
           number->exponent <= number->fraction.length && !(comma && may_mark_thousands(number));
}

/* Counted from the first that is written, with zeros on both sides. */
static int digit_at(const numeral *number, int place)
{
    const int past = place - number->whole.length;
    if (place < 0 || past >= number->fraction.length)
        return 0;
    return (past < 0 ? number->whole.at[place] : number->fraction.at[past]) - '0';
}

static bool evaluate(const numeral *number, ts_decimal *value)
{
    const int point = number->whole.length + number->exponent;
    int64_t whole = 0;
    int64_t billionths = 0;
    for (int place = 0; place < point; place++)
        if (__builtin_mul_overflow(whole, 10, &whole) || __builtin_add_overflow(whole, digit_at(number, place), &whole))
            return false;
    for (int place = point; place < point + 9; place++)
        billionths = billionths * 10 + digit_at(number, place);
    if (number->negative)
        *value = billionths > 0 ? (ts_decimal){-whole - 1, 1000000000 - billionths} : (ts_decimal){-whole, 0};
    else
        *value = (ts_decimal){whole, billionths};
    return true;
}

bool ts_field_decimal(ts_field field, ts_decimal *value)
{
    numeral number;
    return split_numeral(field, &number) && evaluate(&number, value);
}

bool ts_field_id(ts_field field, int64_t *value)
{
    numeral number;
    ts_decimal exact;
    if (!split_numeral(field, &number) || !evaluate(&number, &exact) || may_mark_thousands(&number))
        return false;
    *value = exact.whole;
    const bool padded = number.whole.length > 1 && number.whole.at[0] == '0';
    const bool needless_sign = field.at[0] == '+' || (number.negative && exact.whole == 0);
    return exact.billionths == 0 && number.whole.length > 0 && !padded && !needless_sign;
}
