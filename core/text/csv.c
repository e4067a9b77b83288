#include "core/text/csv.h"

bool ts_separator_parse(const char *text, ts_dialect *dialect)
{
    dialect->separator = text[0];
    dialect->doubled = strcmp(text, "::") == 0;
    if (ts_field_is_one_of(ts_field_of(text), "tab,\\t"))
        dialect->separator = '\t';
    else if (ts_field_is_one_of(ts_field_of(text), "space"))
        dialect->separator = ' ';
    else if (!dialect->doubled && (strlen(text) != 1 || strchr("\"\r\n", text[0])))
        return false;
    return true;
}

const char *ts_line_end(const char *at)
{
    while (!ts_is_line_end(*(at = ts_find_either(at, '\n', '\n'))))
        at++;
    return at;
}

/* The first separator or line end. */
static inline const char *find_field_end(const char *at, const char *end, ts_dialect dialect)
{
    for (;; at++) {
        at = ts_find_either(at, dialect.separator, dialect.separator);
        if (*at == dialect.separator ? !dialect.doubled || (at + 1 < end && at[1] == *at) : ts_is_line_end(*at))
            return at;
    }
}

/* The end of the field that the quote at `close` ends, or NULL if text follows the quote. */
static const char *end_after(const char *close, const char *end, ts_dialect dialect)
{
    const char *stop = find_field_end(close + 1, end, dialect);
    return ts_field_trimmed(close + 1, stop, TS_BARE).length == 0 ? stop : NULL;
}

/* The first quote after `open` that is not doubled, or NULL. */
static const char *find_closing_quote(const char *open, ts_cursor *cursor)
{
    const char *limit = open + ts_min(cursor->end - open, TS_MAX_QUOTED);
    for (const char *at = open + 1; at < limit && (at = memchr(at, '"', (size_t)(limit - at))); at += 2)
        if (at[1] != '"')
            return at;
    cursor->cut_short |= limit == cursor->end;
    return NULL;
}

/* The first quote on the line that no backslash escapes, if one before it is escaped; or NULL. */
static const char *find_quote_past_escapes(const char *open)
{
    bool escaped = false;
    for (const char *at = open + 1;; at++) {
        at = ts_find_either(at, '"', '\\');
        if (*at == '"' || ts_is_line_end(*at))
            return *at == '"' && escaped ? at : NULL;
        if (*at == '\\' && !ts_is_line_end(at[1]))
            escaped |= *++at == '"';
    }
}

/* Files with tabs are often written without quoting, and then two stray quotes would swallow the rows between them. */
static bool encloses_rows(const char *open, const char *close, ts_dialect dialect)
{
    int tabs = 0;
    bool line_end = false;
    for (const char *at = open; dialect.separator == '\t' && dialect.quotes == TS_AUTO && at < close; at++) {
        tabs += *at == '\t';
        line_end |= ts_is_line_end(*at);
    }
    return line_end && tabs >= 2;
}

/* Returns the field's end, or NULL if its quote does not close there. */
static const char *take_quoted(ts_cursor *cursor, const char *open, ts_dialect dialect, ts_field *field)
{
    const char *close = find_quote_past_escapes(open);
    const char *stop = close ? end_after(close, cursor->end, dialect) : NULL;
    if (stop) {
        *field = ts_field_trimmed(open + 1, close, TS_ESCAPED);
        return stop;
    }
    close = find_closing_quote(open, cursor);
    if (!close || encloses_rows(open, close, dialect) || !(stop = end_after(close, cursor->end, dialect)))
        return NULL;
    for (const char *inside = open; inside < close; inside++)
        cursor->lines += *inside == '\n' || (*inside == '\r' && inside[1] != '\n');
    *field = ts_field_trimmed(open + 1, close, TS_QUOTED);
    return stop;
}

/* A field that may have blanks or quotes around it. Returns its end. */
static const char *take_padded_or_quoted(ts_cursor *cursor, const char *at, ts_dialect dialect, ts_field *field)
{
    while (*at == ' ' || (*at == '\t' && dialect.separator != '\t'))
        at++;
    const bool opens = *at == '"' && dialect.quotes != TS_NO;
    cursor->quoted |= opens;
    const char *stop = opens ? take_quoted(cursor, at, dialect, field) : NULL;
    if (stop)
        return stop;
    stop = find_field_end(at, cursor->end, dialect);
    *field = ts_field_trimmed(at, stop, opens ? TS_UNCLOSED : TS_BARE);
    return stop;
}

/* Moves `at` past a field and what ends it, and returns whether that was a separator. */
static inline bool take_field(ts_cursor *cursor, const char **at, const char *end, ts_dialect dialect, ts_field *field)
{
    const char *first = *at;
    const char *stop = find_field_end(first, end, dialect);
    /* As signed bytes, those of a no-break space are below the blank too. */
    if ((signed char)*first <= '"' || (stop > first && (signed char)stop[-1] <= ' '))
        stop = take_padded_or_quoted(cursor, first, dialect, field);
    else
        *field = (ts_field){first, (int)(stop - first), TS_BARE};
    if (*stop == dialect.separator) {
        *at = stop + 1 + dialect.doubled;
        return true;
    }
    *at = ts_past_line_end(stop, end);
    cursor->lines++;
    return false;
}

bool ts_field_next(ts_cursor *cursor, ts_dialect dialect, ts_field *field)
{
    return take_field(cursor, &cursor->at, cursor->end, dialect, field);
}

const char *ts_record_split(ts_record *record, const char *at, const char *end, ts_dialect dialect)
{
    ts_cursor cursor = {.end = end};
    ts_field beyond;
    int count = 0;
    int filled = 0;
    at = ts_skip_mark(at);
    for (bool more = true; more;) {
        ts_field *field = count < TS_MAX_FIELDS ? &record->field[count] : &beyond;
        more = take_field(&cursor, &at, end, dialect, field);
        count++;
        filled = field->length > 0 ? count : filled;
    }
    record->count = count;
    record->filled = filled;
    record->lines = cursor.lines;
    record->cut_short = cursor.cut_short;
    record->quoted = cursor.quoted;
    return at;
}

/* How many bytes at `at` separate two values of a list. */
static inline int list_gap(const char *at, const char *end, bool blanks)
{
    enum { MARK = 1, BLANK };
    static const char kinds[256] = {
        [','] = MARK, [';'] = MARK, ['|'] = MARK,  ['['] = MARK,  [']'] = MARK,  ['('] = MARK,  [')'] = MARK,
        ['{'] = MARK, ['}'] = MARK, ['\n'] = MARK, ['\r'] = MARK, [' '] = BLANK, ['\t'] = BLANK};
    const char kind = kinds[(uint8_t)*at];
    if (kind == MARK || (blanks && kind == BLANK))
        return 1;
    return blanks && *at == '\xc2' && at + 1 < end && at[1] == '\xa0' ? 2 : 0;
}

/* Returns the value's end, or NULL if its quote does not close. */
static const char *take_quoted_value(const char *open, const char *end, ts_field *value)
{
    ts_quoting quoting = TS_QUOTED;
    for (const char *at = open + 1; at < end; at++) {
        if (*at == *open) {
            *value = ts_field_trimmed(open + 1, at, quoting);
            return at + 1;
        }
        if (*at == '\\') {
            quoting = TS_ESCAPED;
            at++;
        }
    }
    return NULL;
}

bool ts_list_next(ts_field *rest, bool blanks, ts_field *value)
{
    const char *at = rest->at;
    const char *end = at + rest->length;
    bool comma = false;
    for (int gap; at < end && (gap = list_gap(at, end, true)) > 0 && !(comma && *at == ','); at += gap)
        comma |= *at == ',';
    if (at == end)
        return false;
    const bool opens = *at == '"' || *at == '\'';
    const char *stop = opens ? take_quoted_value(at, end, value) : NULL;
    if (!stop) {
        for (stop = at; stop < end && list_gap(stop, end, blanks) == 0;)
            stop++;
        *value = ts_field_trimmed(at, stop, *at == '"' ? TS_UNCLOSED : TS_BARE);
    }
    *rest = (ts_field){stop, (int)(end - stop), TS_BARE};
    return true;
}

static const char *line_start(const char *text, const char *at)
{
    while (at > text && !ts_is_line_end(at[-1]))
        at--;
    return at;
}

int64_t ts_whole_lines(const char *text, int64_t size)
{
    /* A last CR may be half of a CRLF. */
    return line_start(text, text + size - (size > 0 && text[size - 1] == '\r')) - text;
}

int64_t ts_whole_records(const char *text, int64_t size, ts_dialect dialect)
{
    const char *end = text + ts_whole_lines(text, size);
    ts_record record;
    const char *at = text;
    for (const char *quote; at < end && (quote = memchr(at, '"', (size_t)(end - at)));) {
        const char *start = line_start(at, quote);
        at = ts_record_split(&record, start, end, dialect);
        if (record.cut_short)
            return start - text;
    }
    return end - text;
}
