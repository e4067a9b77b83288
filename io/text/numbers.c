#include "io/text/numbers.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* More lines of words than this are not a title and a header, but data of the wrong kind. */
enum { MOST_HEADINGS = 8 };

static const bool SEPARATES[256] = {[','] = true, [';'] = true, ['|'] = true, [' '] = true,  ['\t'] = true,
                                    ['['] = true, [']'] = true, ['"'] = true, ['\''] = true, ['\x1a'] = true};

/* Sets `line` to the next line without its end, or to NULL at the end of the file. */
static ts_status take_line(ts_text *text, char **line, ts_error *error)
{
    *line = text->rest;
    if (!*line || !**line) {
        const ssize_t length = getline(&text->read, &text->capacity, text->stream);
        *line = text->rest = length < 0 ? NULL : text->read;
        if (length < 0)
            return feof(text->stream) ? TS_OK : ts_fail(error, "%s: %s", text->name, strerror(errno));
        if (memchr(*line, '\0', (size_t)length))
            return ts_fail(error, "%s: is binary or UTF-16, but must be HDF5, .npy or plain UTF-8 text", text->name);
    }
    char *end = *line + strcspn(*line, "\r\n");
    text->rest = end + (*end == '\r');
    text->rest += *text->rest == '\n';
    *end = '\0';
    text->line++;
    if (strncmp(*line, "\xef\xbb\xbf", 3) == 0)
        *line += 3;
    return TS_OK;
}

/* One tab is not enough, since "id<TAB>v1,v2,v3" is a usual way to write a vector. */
static bool has_decimal_commas(const char *line)
{
    const char *tab = strchr(line, '\t');
    return strchr(line, ';') || (tab && strchr(tab + 1, '\t'));
}

/* Whether text starts with what R, Python or a spreadsheet writes where a number is missing. That is neither a
 * heading nor a comment: skipping it would shift every number after it. */
static bool marks_missing_value(const char *text)
{
    static const char *const marks[] = {"NA", "N/A", "<NA>", "None", "null", "#N/A", "#DIV/0!", "#REF!", "#VALUE!"};
    const size_t length = strcspn(text, ",;|\t\r\n\"");
    for (int i = 0; i < TS_COUNT(marks); i++)
        if (length == strlen(marks[i]) && strncasecmp(text, marks[i], length) == 0)
            return true;
    return false;
}

static ts_status split(ts_text *text, char *line, ts_error *error)
{
    char *comment = strchr(line, '#');
    if (comment && !marks_missing_value(comment))
        *comment = '\0';
    for (char *space = strstr(line, "\xc2\xa0"); space; space = strstr(space, "\xc2\xa0"))
        space[0] = space[1] = ' ';
    const bool decimal_commas = has_decimal_commas(line);
    text->fields.size = 0;
    bool quoted = false;
    for (char *at = line; *at;) {
        char *field = at;
        while (*at && !SEPARATES[(uint8_t)*at])
            at++;
        const bool may_take_comma =
            (quoted || decimal_commas) && at > field && !memchr(field, '.', (size_t)(at - field));
        while (*at == ',' && may_take_comma && isdigit((uint8_t)at[1]))
            at += 1 + strspn(at + 1, "0123456789.eE+-");
        if (at > field && ts_buffer_append(&text->fields, (const void *)&field, sizeof field, error))
            return TS_FAILED;
        quoted ^= *at == '"';
        if (*at)
            *at++ = '\0';
    }
    text->count = text->fields.size / (int64_t)sizeof(char *);
    return TS_OK;
}

static bool parse_real(const ts_text *text, const char *spelled, double *value)
{
    char pointed[128], *end;
    const char *comma = strchr(spelled, ',');
    if (comma && snprintf(pointed, sizeof pointed, "%s", spelled) < (int)sizeof pointed) {
        pointed[comma - spelled] = '.';
        spelled = pointed;
    }
    *value = strtod_l(spelled, &end, text->c_locale);
    return *end == '\0';
}

/* Two numbers or more after the first field, some with decimals, are a row of data whatever that field is. */
static bool ends_in_vector(const ts_text *text)
{
    bool decimals = false;
    for (int64_t i = 1; i < text->count; i++) {
        const char *field = ts_text_field(text, i);
        double value;
        if (!parse_real(text, field, &value))
            return false;
        decimals |= strpbrk(field, ".,") != NULL;
    }
    return decimals && text->count > 2;
}

/* A mistyped number, such as 12x, still starts like one, so it is reported and not skipped. */
static bool is_heading(const ts_text *text)
{
    const char *field = ts_text_field(text, 0);
    const uint8_t *bytes = (const uint8_t *)field;
    if (bytes[0] == 0xef && bytes[1] == 0xbc && bytes[2] >= 0x90 && bytes[2] <= 0x99) /* a full-width digit */
        return false;
    char *end;
    const bool finite = isfinite(strtod_l(field, &end, text->c_locale));
    return (end == field || (!finite && *end)) && ts_text_bool(text, 0) < 0 && !marks_missing_value(field) &&
           !ends_in_vector(text);
}

ts_status ts_text_next(ts_text *text, ts_error *error)
{
    for (;;) {
        char *line;
        text->count = 0;
        if (take_line(text, &line, error) || (line && split(text, line, error)))
            return TS_FAILED;
        if (!line)
            return text->started || text->headings <= 1
                       ? TS_OK
                       : ts_fail(error, "%s: no line starts with a number", text->name);
        if (text->count == 0)
            continue;
        if (text->started || !is_heading(text)) {
            text->started = true;
            return TS_OK;
        }
        if (++text->headings > MOST_HEADINGS)
            return ts_fail(error, "%s: line %" PRId64 " starts with '%.40s', which is not a number", text->name,
                           text->line, ts_text_field(text, 0));
    }
}

ts_status ts_text_open(ts_text *text, ts_inputs *inputs, const char *file, ts_error *error)
{
    if (ts_inputs_add(inputs, file, error))
        return TS_FAILED;
    snprintf(text->name, sizeof text->name, "%s", file);
    text->c_locale = newlocale(LC_ALL_MASK, "C", NULL);
    text->stream = text->c_locale ? fopen(file, "r") : NULL;
    if (!text->stream)
        return ts_fail(error, "%s: %s", file, strerror(errno));
    return ts_text_next(text, error);
}

void ts_text_close(ts_text *text)
{
    if (text->stream)
        fclose(text->stream);
    if (text->c_locale)
        freelocale(text->c_locale);
    free(text->read);
    ts_buffer_free(&text->fields);
    *text = (ts_text){0};
}

const char *ts_text_field(const ts_text *text, int64_t field)
{
    return ((char *const *)text->fields.data)[field];
}

static ts_status refuse(const ts_text *text, int64_t field, const char *wanted, ts_error *error)
{
    return ts_fail(error, "%s: line %" PRId64 ", field %" PRId64 ": '%.40s' is not %s", text->name, text->line,
                   field + 1, ts_text_field(text, field), wanted);
}

ts_status ts_text_real(const ts_text *text, int64_t field, double *value, ts_error *error)
{
    return parse_real(text, ts_text_field(text, field), value) ? TS_OK : refuse(text, field, "a number", error);
}

/* Whether a number that was spelled as a real may not be the one that was meant: 1.000 and 1,000 may be a thousand,
 * and 1.23457E+11 is what a spreadsheet leaves of a long id. */
static bool is_ambiguous(const char *spelled)
{
    const char *mark = spelled + strcspn(spelled, ".,");
    const size_t decimals = *mark ? strspn(mark + 1, "0123456789") : 0;
    if (decimals == 0)
        return false;
    const char *rest = mark + 1 + decimals;
    return *rest ? strtol(rest + 1, NULL, 10) > (long)decimals : decimals == 3;
}

ts_status ts_text_integer(const ts_text *text, int64_t field, int64_t *value, ts_error *error)
{
    const char *spelled = ts_text_field(text, field);
    char *end;
    errno = 0;
    *value = strtoll(spelled, &end, 10);
    if (*end == '\0')
        return errno ? refuse(text, field, "a whole number that fits in 64 bits", error) : TS_OK;
    double real;
    if (!parse_real(text, spelled, &real) || real != floor(real))
        return refuse(text, field, "a whole number", error);
    if (fabs(real) >= 0x1p53 || is_ambiguous(spelled))
        return refuse(text, field, "an exact whole number; write all its digits, with no separator", error);
    *value = (int64_t)real;
    return TS_OK;
}

int ts_text_bool(const ts_text *text, int64_t field)
{
    const char *spelled = ts_text_field(text, field);
    if (strcasecmp(spelled, "true") == 0)
        return 1;
    return strcasecmp(spelled, "false") == 0 ? 0 : -1;
}

ts_status ts_text_integers(const ts_text *text, ts_buffer *to, ts_error *error)
{
    const int64_t first = to->size / (int64_t)sizeof(int64_t);
    if (ts_buffer_resize(to, first + text->count, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *values = (int64_t *)to->data + first;
    for (int64_t field = 0; field < text->count; field++)
        if (ts_text_integer(text, field, &values[field], error))
            return TS_FAILED;
    return TS_OK;
}
