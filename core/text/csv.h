/* Delimited text in memory: records, their fields, and the numbers in them.
 *
 * Text is read eight bytes at a time, so it lies in a ts_buffer, whose slack may be read. A line ends in LF, CRLF or
 * CR. A field in double quotes may hold separators, line ends and doubled quotes. Blanks around a field are dropped. */
#pragma once

#include "core/base/memory.h"

#include <string.h>

enum {
    TS_MAX_FIELDS = 1024,    /* of a record; more are counted but not kept */
    TS_MAX_QUOTED = 1 << 20, /* bytes within which a quote must close */
    TS_MAX_FIELD_SHOWN = 60, /* bytes of a field in a message */
};

typedef struct {
    char byte;
    bool doubled; /* as in "::" */
} ts_separator;

typedef enum { TS_BARE, TS_QUOTED, TS_UNCLOSED } ts_quoting;

typedef struct {
    const char *at;
    int length;
    ts_quoting quoting; /* a quoted field still has its doubled quotes; an unclosed one starts with its quote */
} ts_field;

typedef struct {
    int count;
    int filled;     /* fields up to the last that is not empty; 0 for a blank line */
    int lines;      /* line ends that it spans, its own included */
    bool cut_short; /* a quote might close beyond the end of the text */
    ts_field field[TS_MAX_FIELDS];
} ts_record;

static inline ts_field ts_field_of(const char *text)
{
    return (ts_field){text, (int)strlen(text), TS_BARE};
}

/* The arguments for "%.*s". */
#define TS_SHOW_FIELD(field) (int)ts_min((field).length, TS_MAX_FIELD_SHOWN), (field).at

/* Past any byte order mark. Files that were joined end to end have one at the start of each. */
static inline const char *ts_skip_mark(const char *at)
{
    return memcmp(at, "\xef\xbb\xbf", 3) == 0 ? at + 3 : at;
}

/* Splits the record at `at` and returns where the next starts. The text's last byte, end[-1], is LF or CR. */
const char *ts_record_split(ts_record *record, const char *at, const char *end, ts_separator separator);

/* How many bytes at the start of `text` are whole records, whatever follows its `size` bytes. */
int64_t ts_whole_records(const char *text, int64_t size, ts_separator separator);

/* Copies a field, with doubled quotes made single, and returns its length. `to` holds field.length bytes, and may be
 * field.at.
 */
int ts_field_copy(ts_field field, char *to);

/* Whether two fields are the same text, in any letter case. */
bool ts_field_equals(ts_field a, ts_field b);

/* Reads one to sixteen plain digits, which is what nearly every field of a log is. Reads up to seven bytes past them.
 */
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

/* A decimal number, exactly, to nine places. */
typedef struct {
    int64_t whole;      /* rounded down */
    int64_t billionths; /* 0..999,999,999 */
} ts_decimal;

/* Reads a sign, digits, a fraction after a point or a comma, and an exponent. False if the whole part overflows, for
 * 1,234, whose comma may mark thousands, and for 2.27E+06, whose last digits a spreadsheet may have rounded away. */
bool ts_field_decimal(ts_field field, ts_decimal *value);

/* Reads an id that a number can stand for without loss: 7, -7 or 7.0, but not 007, nor 7.000, which may be 7000. */
bool ts_field_id(ts_field field, int64_t *value);

static inline int ts_decimal_compare(ts_decimal a, ts_decimal b)
{
    if (a.whole != b.whole)
        return a.whole < b.whole ? -1 : 1;
    return (a.billionths > b.billionths) - (a.billionths < b.billionths);
}

static inline bool ts_is_digit(char c)
{
    return c >= '0' && c <= '9';
}
