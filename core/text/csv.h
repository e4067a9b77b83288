/* The tokenizer: text in memory is records, a record is fields, and a field may be a list of values.
 *
 * Text is read eight bytes at a time, so it lies in a ts_buffer, whose slack may be read. A line ends in LF, CRLF or
 * CR. A field in double quotes may hold separators, line ends, and quotes that are doubled or follow a backslash.
 * Blanks around a field are dropped. */
#pragma once

#include "core/text/field.h"

enum {
    TS_MAX_FIELDS = 1024,    /* of a record; more are counted but not kept */
    TS_MAX_QUOTED = 1 << 20, /* bytes within which a quote must close */
};

/* A setting that is found out unless the user gives it. In the order of "auto|yes|no". */
typedef enum { TS_AUTO, TS_YES, TS_NO } ts_choice;

typedef struct {
    char separator;
    bool doubled;     /* as in "::" */
    ts_choice quotes; /* whether they enclose fields; if TS_AUTO they do, unless they would join rows between tabs */
} ts_dialect;

/* Reads a separator as a user types it: one character, "::", "tab", "\t" or "space". */
bool ts_separator_parse(const char *text, ts_dialect *dialect);

/* A place in a record. The text's last byte, end[-1], is LF or CR. */
typedef struct {
    const char *at, *end;
    int lines;      /* line ends that have been passed */
    bool cut_short; /* a quote might close beyond the end of the text */
    bool quoted;    /* a field has had quotes */
} ts_cursor;

/* Takes a field, and returns whether the record has another. If not, cursor->at is the next record. */
bool ts_field_next(ts_cursor *cursor, ts_dialect dialect, ts_field *field);

typedef struct {
    int count;
    int filled; /* fields up to the last that is not empty; 0 for a blank line */
    int lines;  /* line ends that it spans, its own included */
    bool cut_short, quoted;
    ts_field field[TS_MAX_FIELDS];
} ts_record;

/* Splits the record at `at` and returns where the next starts. */
const char *ts_record_split(ts_record *record, const char *at, const char *end, ts_dialect dialect);

/* Takes the next value of a list such as [4, 5], ('a', 'b') or 4|5 from `rest`, or returns false. Commas, semicolons,
 * bars and brackets separate values, and so do blanks if `blanks`. A value may stand in either kind of quotes. An empty
 * value is one between two commas. */
bool ts_list_next(ts_field *rest, bool blanks, ts_field *value);

/* Past any byte order mark. Files that were joined end to end have one at the start of each. */
static inline const char *ts_skip_mark(const char *at)
{
    return memcmp(at, "\xef\xbb\xbf", 3) == 0 ? at + 3 : at;
}

static inline bool ts_is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

/* The first LF or CR from `at` on, of which there is one, and the start of the line after such an end. */
const char *ts_line_end(const char *at);

static inline const char *ts_past_line_end(const char *at, const char *end)
{
    return at + 1 + (*at == '\r' && at + 1 < end && at[1] == '\n');
}

/* How many bytes at the start of `text` are whole lines, or whole records, whatever follows its `size` bytes. */
int64_t ts_whole_lines(const char *text, int64_t size);
int64_t ts_whole_records(const char *text, int64_t size, ts_dialect dialect);

/* The first of two bytes, or of the control characters up to CR, from `at` on. Eight bytes are tested at once. */
static inline const char *ts_find_either(const char *at, char one, char other)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's first byte is taken to be its lowest");
    const uint64_t each = 0x0101010101010101U;
    for (uint64_t word;; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        const uint64_t a = word ^ each * (uint8_t)one;
        const uint64_t b = word ^ each * (uint8_t)other;
        const uint64_t marks =
            (((a - each) & ~a) | ((b - each) & ~b) | ((word - each * ('\r' + 1)) & ~word)) & each << 7;
        if (marks != 0)
            return at + __builtin_ctzll(marks) / 8;
    }
}
