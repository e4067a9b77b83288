#include "core/text/field.h"

#include "core/base/c_locale.h"

#include <float.h>
#include <math.h>

#define NO_BREAK_SPACE "\xc2\xa0"
#define EXACT_IN_DOUBLE ((int64_t)1 << 53)

ts_field ts_field_trimmed(const char *at, const char *end, ts_quoting quoting)
{
    while (at < end && (*at == ' ' || *at == '\t' || (end - at >= 2 && memcmp(at, NO_BREAK_SPACE, 2) == 0)))
        at += *at == *NO_BREAK_SPACE ? 2 : 1;
    while (at < end &&
           (end[-1] == ' ' || end[-1] == '\t' || (end - at >= 2 && memcmp(end - 2, NO_BREAK_SPACE, 2) == 0)))
        end -= end[-1] == NO_BREAK_SPACE[1] ? 2 : 1;
    return (ts_field){at, (int)(end - at), quoting};
}

/* The UTF-16 unit of a \uXXXX at `at`, or -1. */
static int escaped_unit(const char *at, const char *end)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return -1;
    int unit = 0;
    for (int i = 2; i < 6; i++) {
        if (!ts_is_among(at[i], "0123456789abcdefABCDEF"))
            return -1;
        unit = unit * 16 + (ts_is_digit(at[i]) ? at[i] - '0' : (at[i] | ' ') - 'a' + 10);
    }
    return unit;
}

static char *put_utf8(char *to, int code)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *to++ = (char)(leads[more] | code >> 6 * more);
    while (more-- > 0)
        *to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return to;
}

void ts_decode_references(char *text)
{
    char *to = text;
    for (const char *at = text; *at;) {
        const char *end = at;
        int code = 0;
        if (at[0] == '&' && at[1] == '#')
            for (end += 2; ts_is_digit(*end) && code <= 0x10ffff; end++)
                code = 10 * code + (*end - '0');
        if (*end == ';' && code > 0 && code <= 0x10ffff && code >> 11 != 0xd800 >> 11) {
            to = put_utf8(to, code);
            at = end + 1;
        } else {
            *to++ = *at++;
        }
    }
    *to = '\0';
}

/* JSON's escapes. A backslash before anything else stands for itself; half a surrogate pair gives invalid UTF-8. */
static char *unescape(const char *at, const char *end, char *to)
{
    static const char letters[] = "\"'\\/bfnrt", meanings[] = "\"'\\/\b\f\n\r\t";
    while (at < end) {
        int code = escaped_unit(at, end);
        if (code >= 0) {
            at += 6;
            const int low = escaped_unit(at, end);
            if (code >> 10 == 0x36 && low >= 0 && low >> 10 == 0x37) {
                code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
                at += 6;
            }
            to = put_utf8(to, code);
        } else if (*at == '\\' && at + 1 < end && ts_is_among(at[1], letters)) {
            *to++ = meanings[strchr(letters, at[1]) - letters];
            at += 2;
        } else {
            *to++ = *at++;
        }
    }
    return to;
}

int ts_field_copy(ts_field field, char *to)
{
    if (field.quoting == TS_ESCAPED)
        return (int)(unescape(field.at, field.at + field.length, to) - to);
    int length = 0;
    for (int i = 0; i < field.length; length++) {
        to[length] = field.at[i];
        i += 1 + (field.quoting == TS_QUOTED && to[length] == '"' && i + 1 < field.length && field.at[i + 1] == '"');
    }
    return length;
}

bool ts_field_equals(ts_field a, ts_field b)
{
    return a.length == b.length && ts_equal_ignoring_case(a.at, b.at, a.length);
}

bool ts_field_is_one_of(ts_field field, const char *words)
{
    for (const char *end;; words = end + 1) {
        for (end = words; *end && *end != ',';)
            end++;
        if (end - words >= field.length && ts_field_equals(field, ts_field_trimmed(words, end, TS_BARE)))
            return true;
        if (!*end)
            return false;
    }
}

bool ts_field_has(ts_field field, const char *choices)
{
    for (; *choices && field.length > 0; choices++)
        if (memchr(field.at, *choices, (size_t)field.length))
            return true;
    return false;
}

bool ts_field_is_utf8(ts_field field)
{
    static const int least[] = {1, 0x80, 0x800, 0x10000};
    const uint8_t *at = (const uint8_t *)field.at;
    for (const uint8_t *end = at + field.length; at < end;) {
        int code = *at++;
        if (code > 0 && code < 0x80)
            continue;
        const int more = (code >= 0xc0) + (code >= 0xe0) + (code >= 0xf0);
        if (more == 0 || code >= 0xf8 || end - at < more)
            return false;
        code &= 0x3f >> more;
        for (int i = 0; i < more; i++, at++) {
            if (*at >> 6 != 2)
                return false;
            code = code << 6 | (*at & 0x3f);
        }
        if (code < least[more] || code > 0x10ffff || code >> 11 == 0x1b)
            return false;
    }
    return true;
}

void ts_missing_init(ts_missing *missing, const char *words)
{
    *missing = (ts_missing){.words = words ? words : TS_MISSING_WORDS};
    for (const char *at = missing->words; *at; at += strcspn(at, ",")) {
        at += strspn(at, ", ");
        const uint8_t first = (uint8_t)*at;
        const bool letter = (first | ' ') >= 'a' && (first | ' ') <= 'z';
        missing->starts[first] = missing->starts[letter ? first ^ ' ' : first] = true;
    }
}

/* A number as it is written. */
typedef struct {
    bool negative;
    ts_field whole, fraction; /* digits */
    char mark;                /* before the fraction, or 0 */
    const char *letter;       /* before the exponent, or NULL */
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

static bool split_numeral(ts_field field, numeral *number)
{
    const char *at = field.at;
    const char *end = at + field.length;
    *number = (numeral){.negative = take_sign(&at, end)};
    number->whole = take_digits(&at, end);
    if (at < end && (*at == '.' || *at == ','))
        number->mark = *at++;
    number->fraction = take_digits(&at, end);
    if (at < end && (*at == 'e' || *at == 'E')) {
        number->letter = at++;
        const int sign = take_sign(&at, end) ? -1 : 1;
        const ts_field digits = take_digits(&at, end);
        if (digits.length < 1 || digits.length > 3)
            return false;
        for (int i = 0; i < digits.length; i++)
            number->exponent = number->exponent * 10 + sign * (digits.at[i] - '0');
    }
    return at == end && number->whole.length + number->fraction.length > 0 &&
           (number->mark != ',' || (number->whole.length > 0 && number->fraction.length > 0));
}

bool ts_field_is_digits(ts_field field)
{
    const char *at = field.at;
    return field.length > 0 && take_digits(&at, at + field.length).length == field.length;
}

bool ts_field_is_number(ts_field field)
{
    numeral number;
    return split_numeral(field, &number);
}

static bool may_mark_thousands(const numeral *number)
{
    return !number->letter && number->fraction.length == 3 && number->whole.length >= 1 && number->whole.length <= 3 &&
           number->whole.at[0] != '0';
}

/* R's 1e+05 and Java's 1.51154407E9 leave out only zeros. A spreadsheet writes E+, by itself from twelve digits on,
 * and %g keeps six digits. */
static bool may_be_rounded(const numeral *number)
{
    if (number->exponent <= number->fraction.length || !number->letter || number->letter[1] != '+')
        return false;
    return *number->letter == 'E' ? number->fraction.length > 0 || number->exponent >= 11
                                  : number->fraction.length == 5;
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
    if (may_be_rounded(number) || (number->mark == ',' && may_mark_thousands(number)))
        return false;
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

static bool evaluate_whole(const numeral *number, int64_t *value)
{
    ts_decimal exact;
    if (may_mark_thousands(number) || !evaluate(number, &exact))
        return false;
    for (int place = number->whole.length + number->exponent; place < number->whole.length + number->fraction.length;
         place++)
        if (digit_at(number, place) != 0)
            return false;
    *value = exact.whole;
    return !(number->mark || number->letter) || (*value<EXACT_IN_DOUBLE && * value> - EXACT_IN_DOUBLE);
}

bool ts_field_whole(ts_field field, int64_t *value)
{
    numeral number;
    return split_numeral(field, &number) && evaluate_whole(&number, value);
}

bool ts_field_id(ts_field field, int64_t *value)
{
    numeral number;
    if (!split_numeral(field, &number) || !evaluate_whole(&number, value))
        return false;
    const bool padded = number.whole.length > 1 && number.whole.at[0] == '0';
    const bool needless_sign = field.at[0] == '+' || (number.negative && *value == 0);
    return number.whole.length > 0 && !padded && !needless_sign;
}

static bool read_not_finite(ts_field field, double *value)
{
    const char *at = field.at;
    const bool negative = take_sign(&at, at + field.length);
    const ts_field word = {at, field.length - (int)(at - field.at), TS_BARE};
    *value = ts_field_is_one_of(word, "nan") ? NAN : negative ? -INFINITY : INFINITY;
    return ts_field_is_one_of(word, "nan,inf,infinity");
}

/* Clinger's case, in long double, where 19 digits and the power of ten are exact and one operation rounds correctly.
 * Rounding that again to a double can go wrong only from halfway between two doubles, which is left to strtod. */
bool ts_scale_digits(uint64_t whole, int power, double *value)
{
    static const long double powers[] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,
                                         1e10L, 1e11L, 1e12L, 1e13L, 1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L,
                                         1e20L, 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
    if (LDBL_MANT_DIG < 64 || power <= -TS_COUNT(powers) || power >= TS_COUNT(powers))
        return false;
    const long double digits = whole;
    const long double wide = power < 0 ? digits / powers[-power] : digits * powers[power];
    const double size = (double)wide;
    const long double opposite = wide + (wide - size);
    *value = size;
    return (opposite == size) | ((double)opposite != opposite);
}

static bool evaluate_short(const numeral *number, double *value)
{
    uint64_t digits = 0;
    for (int i = 0; i < number->whole.length; i++)
        digits = digits * 10 + (uint64_t)(number->whole.at[i] - '0');
    for (int i = 0; i < number->fraction.length; i++)
        digits = digits * 10 + (uint64_t)(number->fraction.at[i] - '0');
    if (number->whole.length + number->fraction.length > 19 ||
        !ts_scale_digits(digits, number->exponent - number->fraction.length, value))
        return false;
    *value = number->negative ? -*value : *value;
    return true;
}

bool ts_field_real(ts_field field, char mark, double *value)
{
    numeral number;
    char text[512];
    if (!split_numeral(field, &number))
        return read_not_finite(field, value);
    if ((number.mark == ',' && mark != ',') || field.length >= (int)sizeof text)
        return false;
    if (evaluate_short(&number, value))
        return true;
    memcpy(text, field.at, (size_t)field.length);
    text[field.length] = '\0';
    if (number.mark)
        text[number.fraction.at - 1 - field.at] = '.';
    *value = ts_strtod(text);
    return true;
}

int ts_field_bool(ts_field field)
{
    if (ts_field_equals(field, ts_field_of("true")))
        return 1;
    return ts_field_equals(field, ts_field_of("false")) ? 0 : -1;
}
