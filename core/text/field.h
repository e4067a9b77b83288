/* What a field of text means, wherever it stands: a missing value, a whole number, a number, or text. Times are in
 * datetime.h. */
#pragma once

#include "core/base/memory.h"

#include <string.h>

enum { TS_MAX_FIELD_SHOWN = 60 }; /* bytes of a field in a message */

typedef enum {
    TS_BARE,
    TS_QUOTED,   /* it stood in quotes, and still has any doubled ones */
    TS_ESCAPED,  /* it stood in quotes, and still has its backslashes */
    TS_UNCLOSED, /* it starts with a quote that does not close at its end */
    TS_NESTED,   /* an array or an object of JSON, with its brackets */
} ts_quoting;

typedef struct {
    const char *at;
    int length;
    ts_quoting quoting;
} ts_field;

/* The arguments for "%.*s". */
#define TS_SHOW_FIELD(field) (int)ts_min((field).length, TS_MAX_FIELD_SHOWN), (field).at

static inline ts_field ts_field_of(const char *text)
{
    return (ts_field){text, (int)strlen(text), TS_BARE};
}

static inline bool ts_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* strchr, but never true of a NUL. */
static inline bool ts_is_among(char c, const char *choices)
{
    return c != '\0' && strchr(choices, c);
}

/* The text from `at` to `end` without the spaces, tabs and no-break spaces around it. */
ts_field ts_field_trimmed(const char *at, const char *end, ts_quoting quoting);

/* Copies a field without its doubled quotes or escapes, and returns its length. `to` holds field.length bytes, and may
 * be field.at. */
int ts_field_copy(ts_field field, char *to);

/* Whether two fields are the same text, in any letter case. */
bool ts_field_equals(ts_field a, ts_field b);

/* Whether a field is one of `words`, which commas separate, in any letter case. */
bool ts_field_is_one_of(ts_field field, const char *words);

/* Whether a field has one of the bytes of `choices`. */
bool ts_field_has(ts_field field, const char *choices);

/* Whether a field is UTF-8 without a NUL, as all text must be. */
bool ts_field_is_utf8(ts_field field);

/* Turns XML's decimal references, such as &#233;, into UTF-8 in place. One that names no character stays. */
void ts_decode_references(char *text);

/* What R, pandas, databases and spreadsheets write where there is no value. */
#define TS_MISSING_WORDS "NA,N/A,NaN,NaT,NULL,None,\\N,<NA>,#N/A,#DIV/0!,#REF!,#VALUE!,#NAME?,#NUM!"

typedef struct {
    const char *words;
    bool starts[256]; /* the bytes that they start with */
} ts_missing;

/* `words` has commas between them and is borrowed; NULL stands for TS_MISSING_WORDS. */
void ts_missing_init(ts_missing *missing, const char *words);

/* An empty field is missing whatever the words. */
static inline bool ts_field_is_missing(ts_field field, const ts_missing *missing)
{
    return field.length == 0 || (missing->starts[(uint8_t)*field.at] && ts_field_is_one_of(field, missing->words));
}

/* Reads one to sixteen plain digits, which is what nearly every field of a log is. Alone among these functions it
 * reads up to seven bytes past the field, which therefore lies in a ts_buffer. */
static inline bool ts_field_digits(ts_field field, int64_t *value)
{
    if (field.length < 1 || field.length > 16)
        return false;
    uint64_t sum = 0;
    uint64_t wrong = 0;
    for (int done = 0, take = (field.length - 1) % 8 + 1; done < field.length; done += take, take = 8) {
        uint64_t word;
        memcpy(&word, field.at + done, sizeof word);
        word = (word ^ 0x3030303030303030U) << (64 - 8 * take);
        wrong |= (word | (word + 0x7676767676767676U)) & 0x8080808080808080U;
        word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffU;
        word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffU;
        sum = sum * 100000000 + (uint32_t)(word * 10000 + (word >> 32));
    }
    *value = (int64_t)sum;
    return wrong == 0;
}

/* Whether a field is digits and nothing else, however many. */
bool ts_field_is_digits(ts_field field);

/* Whether a field is spelled as a number: a sign, digits, a fraction after a point or a comma, and an exponent. */
bool ts_field_is_number(ts_field field);

/* A decimal number, exactly, to nine places. */
typedef struct {
    int64_t whole;      /* rounded down */
    int64_t billionths; /* 0..999,999,999 */
} ts_decimal;

/* Reads a number. False if its whole part overflows, for 1,234, whose comma may mark thousands, and for 2.27E+06 and
 * 1.23457e+11, which are what a spreadsheet and printf's %g leave of a longer number. */
bool ts_field_decimal(ts_field field, ts_decimal *value);

/* Reads a whole number: 7, +7, 007, 17.0 or 1e+05, but not 7.000, which may be 7000, nor a float from 2^53 on. */
bool ts_field_whole(ts_field field, int64_t *value);

/* Reads a whole number that can stand for an id without loss, which 007 and +7 cannot. */
bool ts_field_id(ts_field field, int64_t *value);

/* Sets `value` to the double nearest to whole * 10^power. False for the few that take more than one operation. */
bool ts_scale_digits(uint64_t whole, int power, double *value);

/* Reads a number, or nan, inf or infinity, as the nearest double. `mark` may stand for the point. */
bool ts_field_real(ts_field field, char mark, double *value);

/* 1 or 0 for true and false in any letter case, and -1 for any other field. */
int ts_field_bool(ts_field field);

static inline int ts_decimal_compare(ts_decimal a, ts_decimal b)
{
    if (a.whole != b.whole)
        return a.whole < b.whole ? -1 : 1;
    return (a.billionths > b.billionths) - (a.billionths < b.billionths);
}
