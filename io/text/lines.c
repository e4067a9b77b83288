#include "io/text/lines.h"

#include <inttypes.h>

enum { MOST_HEADINGS = 8 };

static bool means_missing(ts_field field)
{
    return field.length == 0 || ts_field_is_one_of(field, TS_MISSING_WORDS);
}

/* Where a comment starts, or NULL. A spreadsheet's #N/A is none: to skip it would shift every value after it. */
static char *find_comment(const ts_lines *lines)
{
    const char *end = lines->text.at + lines->text.length;
    for (const char *at = lines->text.at; !lines->separator && (at = memchr(at, '#', (size_t)(end - at))); at++) {
        ts_field rest = {at, (int)(end - at), TS_BARE}, word;
        ts_list_next(&rest, true, &word);
        const bool in_id = lines->keyed && at > lines->text.at && !(ts_is_among(at[-1], " \t") && at[1] == ' ');
        if (!in_id && !means_missing(word))
            return (char *)at;
    }
    return NULL;
}

/* Returns how many of the separator the line has outside quotes. */
static int64_t choose_separator(ts_lines *lines)
{
    static const char choices[] = ";\t|,";
    static const uint8_t places[256] = {[';'] = 1, ['\t'] = 2, ['|'] = 3, [','] = 4};
    int64_t counts[sizeof choices] = {0};
    bool quoted = false;
    for (const char *at = lines->text.at; !lines->separator && !ts_is_line_end(*at); at++) {
        quoted ^= *at == '"';
        if (places[(uint8_t)*at] && !quoted)
            counts[places[(uint8_t)*at] - 1]++;
    }
    int choice = 0;
    while (choices[choice] && counts[choice] == 0)
        choice++;
    lines->split_by = (char)(lines->separator ? lines->separator : choices[choice] ? choices[choice] : ' ');
    return counts[choice];
}

static inline ts_status add_value(ts_lines *lines, ts_field value, ts_error *error)
{
    if ((lines->count + 1) * (int64_t)sizeof value > lines->values.size &&
        ts_buffer_resize(&lines->values, 2 * lines->count + 16, sizeof value, error))
        return TS_FAILED;
    ((ts_field *)lines->values.data)[lines->count++] = value;
    return TS_OK;
}

/* As 1,234,567, which is one number and not three. */
static bool is_grouped(ts_field field)
{
    for (int i = 0; i < field.length; i++)
        if ((field.length - i) % 4 == 0 ? field.at[i] != ',' : !ts_is_digit(field.at[i]))
            return false;
    return true;
}

/* As (0.75), which is how a spreadsheet may write -0.75. */
static bool may_be_negative(ts_field field)
{
    return field.length > 2 && field.at[0] == '(' && field.at[field.length - 1] == ')' &&
           ts_field_is_number((ts_field){field.at + 1, field.length - 2, TS_BARE});
}

/* Whether a first field holds the vector's first value too, as in "17 0.5,0.25". */
static bool runs_into_vector(ts_field field)
{
    int count = 0, numbers = 0;
    bool decimal = false;
    for (ts_field value; field.quoting == TS_BARE && ts_list_next(&field, true, &value); count++) {
        numbers += ts_field_is_number(value);
        decimal = ts_field_is_number(value) && ts_field_has(value, ".");
    }
    return count > 0 && (decimal || numbers == count);
}

static ts_status add_field(ts_lines *lines, ts_field field, bool decimal_commas, ts_error *error)
{
    const bool one = lines->keyed && lines->count == 0 ? lines->separator || !runs_into_vector(field)
                                                       : (decimal_commas || field.quoting == TS_QUOTED) &&
                                                             (ts_field_is_number(field) || is_grouped(field));
    if (one || field.length == 0 || may_be_negative(field))
        return add_value(lines, field, error);
    const ts_quoting quoting = field.quoting;
    for (ts_field value; ts_list_next(&field, true, &value);) {
        value.quoting = value.quoting == TS_BARE && quoting == TS_QUOTED ? quoting : value.quoting;
        if (add_value(lines, value, error))
            return TS_FAILED;
    }
    return TS_OK;
}

/* Splits the current line, which ends before `end`. */
static ts_status split(ts_lines *lines, const char *end, ts_error *error)
{
    /* One tab or bar is not enough, since "id<TAB>v1,v2" is a usual way to write a vector. */
    const bool decimal_commas = (choose_separator(lines) > 1 && lines->split_by != ',') || lines->split_by == ';';
    ts_cursor cursor = {.at = lines->text.at, .end = end};
    int64_t fields = 0, filled = 0;
    for (bool more = true; more; fields++) {
        ts_field field;
        more = ts_field_next(&cursor, (ts_dialect){.separator = lines->split_by}, &field);
        const int64_t before = lines->count;
        if (add_field(lines, field, decimal_commas, error))
            return TS_FAILED;
        lines->mixed |=
            lines->split_by == ',' && field.quoting == TS_BARE && fields > 0 && more && lines->count > before + 1;
        /* "" alone is how a missing value is written in a file of one column. */
        if ((field.length > 0 && lines->count > before) || (field.quoting == TS_QUOTED && fields == 0 && !more)) {
            filled = lines->count;
            lines->fields = fields + 1;
        }
    }
    lines->count = filled;
    return TS_OK;
}

static ts_status split_before_comment(ts_lines *lines, ts_error *error)
{
    int64_t number;
    if (ts_field_digits(lines->text, &number) ||
        (lines->known && ts_names_number(lines->known, lines->text.at, lines->text.length) >= 0))
        return add_value(lines, lines->text, error);
    if (lines->line == 1 && lines->text.length == 5 && memcmp(lines->text.at, "sep=", 4) == 0) /* Excel's hint */
        return TS_OK;
    char *comment = find_comment(lines);
    if (!comment)
        return split(lines, lines->at, error);
    lines->skipped_line = lines->skipped_line ? lines->skipped_line : lines->line;
    *comment = '\n';
    const ts_status status = split(lines, comment + 1, error);
    *comment = '#';
    return status;
}

static ts_status drop_margin(ts_lines *lines, ts_error *error)
{
    for (int64_t i = 0; i < lines->margin; i++)
        if (i + 1 >= lines->count || lines->value[i].length > 0)
            return ts_lines_refuse(lines, i, "stands in a column that is empty in the first row", error);
    lines->value += lines->margin;
    lines->count -= lines->margin;
    return TS_OK;
}

ts_status ts_lines_next(ts_lines *lines, ts_error *error)
{
    lines->count = 0;
    for (lines->after_gap = false;; lines->after_gap = true) {
        if (lines->at == lines->end) {
            if (lines->whole)
                return TS_OK;
            if (ts_source_read(&lines->source, TS_MIB, NULL, &lines->block, error))
                return TS_FAILED;
            if (lines->block.size == 0)
                return TS_OK;
            lines->at = lines->block.data;
            lines->end = lines->at + lines->block.size;
        }
        const char *start = ts_skip_mark(lines->at);
        const char *stop = ts_line_end(start);
        lines->text = (ts_field){start, (int)(stop - start), TS_BARE};
        lines->at = ts_past_line_end(stop, lines->end);
        lines->line++;
        lines->mixed = false;
        lines->fields = 1;
        lines->split_by = ' ';
        if (split_before_comment(lines, error))
            return TS_FAILED;
        lines->value = lines->values.data;
        if (lines->count > 0)
            return drop_margin(lines, error);
    }
}

ts_status ts_lines_open(ts_lines *lines, ts_inputs *inputs, const char *file, ts_error *error)
{
    lines->source.longest_line = TS_GIB; /* a whole list, or a tree's last layer, may stand on one */
    ts_buffer part = {0};
    ts_status status = ts_source_open(&lines->source, inputs, file, error);
    while (!status && lines->whole && !(status = ts_source_read(&lines->source, TS_MIB, NULL, &part, error)) &&
           part.size > 0)
        status = ts_buffer_append(&lines->block, part.data, part.size, error);
    ts_buffer_free(&part);
    ts_lines_rewind(lines);
    return status;
}

void ts_lines_rewind(ts_lines *lines)
{
    lines->line = lines->skipped_line = 0;
    lines->at = lines->end = lines->block.data;
    if (lines->block.size > 0)
        lines->end += lines->block.size;
}

void ts_lines_close(ts_lines *lines)
{
    ts_source_close(&lines->source);
    ts_buffer_free(&lines->block);
    ts_buffer_free(&lines->values);
}

bool ts_lines_number_columns(const ts_lines *lines)
{
    int64_t first = 0, number;
    for (int64_t i = 1; i < lines->count; i++) {
        if (!ts_field_digits(lines->value[i], &number))
            return false;
        first = i == 1 ? number : first;
        if (first > 1 || number != first + i - 1)
            return false;
    }
    return lines->count > 1;
}

/* A mistyped number, such as 12x, $5 or one with a typographic minus or full-width digits, does not start as a word. */
static bool is_word(ts_field field)
{
    double number;
    if (means_missing(field) || ts_field_bool(field) >= 0 || ts_field_real(field, '.', &number))
        return false;
    const uint8_t first = (uint8_t)field.at[0];
    return ((first | ' ') >= 'a' && (first | ' ') <= 'z') || first == '_' ||
           (first >= 0xc3 && first != 0xe2 && first != 0xef);
}

static int64_t count_leading_empties(const ts_lines *lines)
{
    int64_t empties = 0;
    while (empties + 1 < lines->count && lines->value[empties].length == 0)
        empties++;
    return empties;
}

/* A heading starts with a word and holds no data: it does not end in values, nor leave a bracket open for some. */
static bool is_heading(const ts_lines *lines)
{
    const int64_t first = count_leading_empties(lines);
    if (first == 1 && ts_lines_number_columns(lines) && lines->value[1].at[0] == '0')
        return true;
    int64_t numbers = 0;
    for (int64_t i = lines->count - 1; i > first && !is_word(lines->value[i]) &&
                                       (ts_field_is_number(lines->value[i]) || !ts_field_has(lines->value[i], "-/:") ||
                                        means_missing(lines->value[i]));
         i--)
        numbers += lines->keyed || ts_field_is_number(lines->value[i]);
    int64_t depth = 0;
    for (int i = 0; i < lines->text.length; i++)
        depth += ts_is_among(lines->text.at[i], "[({") - ts_is_among(lines->text.at[i], "])}");
    const bool vector = lines->keyed && numbers > 0 && numbers == lines->count - first - 1;
    return is_word(lines->value[first]) && numbers < 2 && !vector && depth == 0;
}

typedef struct {
    int64_t line, count, empties;
    char split_by;
    int run; /* headings with no empty line between them, up to this one */
    bool numbered;
    int64_t fields;
} heading;

/* A title is unlike the line below it. Lines that are alike are data of the wrong kind, such as names. */
static bool are_alike(heading above, heading below, bool above_is_first)
{
    if (below.run == 1)
        return above.count == 1 && below.count == 1 && !above_is_first;
    if (below.split_by != ' ')
        return above.split_by == below.split_by && above.count == below.count;
    return above.count == 1 || below.run > 2;
}

ts_status ts_lines_skip_headings(ts_lines *lines, ts_error *error)
{
    heading last = {0};
    for (int headings = 0;; headings++) {
        if (ts_lines_next(lines, error))
            return TS_FAILED;
        /* "" is an empty line below a title, but a missing value below a header. */
        const int64_t gap = headings > 0 && lines->count == 1 && lines->value[0].length == 0 ? lines->line : 0;
        if (gap && ts_lines_next(lines, error))
            return TS_FAILED;
        const bool is_row = lines->count == 0 || !is_heading(lines);
        if (is_row && gap)
            return ts_fail(error, "%s: line %" PRId64 ", field 1 is empty", lines->source.name, gap);
        if (is_row)
            break;
        lines->after_gap |= gap > 0;
        const heading next = {lines->line,
                              lines->count,
                              count_leading_empties(lines),
                              lines->split_by,
                              lines->after_gap ? 1 : last.run + 1,
                              ts_lines_number_columns(lines),
                              lines->fields};
        if (headings == MOST_HEADINGS || (headings > 0 && are_alike(last, next, headings == 1)))
            return ts_lines_refuse(lines, next.empties,
                                   "is not a number, and the line above is no title; start a remark with #", error);
        last = next;
    }
    if (lines->count == 0 && (last.line || lines->skipped_line))
        return ts_fail(error, "%s: line %" PRId64 " has no values, and nor has any other", lines->source.name,
                       last.line ? last.line : lines->skipped_line);
    if (lines->count == 0)
        return TS_OK;
    lines->margin = count_leading_empties(lines);
    if (last.numbered && last.empties > 0 && lines->margin > 0)
        return ts_fail(error, "%s: line %" PRId64 " may be a header or a row; remove the empty column",
                       lines->source.name, last.line);
    lines->header_count = ts_max(last.fields - lines->margin, 0);
    lines->header_aligned = last.split_by == lines->split_by && last.split_by != ' ';
    lines->header_unnamed = last.empties == lines->margin + 1;
    return drop_margin(lines, error);
}

ts_status ts_lines_refuse(const ts_lines *lines, int64_t value, const char *what, ts_error *error)
{
    const ts_field field = lines->value[value];
    const int64_t place = lines->value + value - (const ts_field *)lines->values.data;
    ts_error_set(error, TS_FAILED, "%s: line %" PRId64 ", field %" PRId64, lines->source.name, lines->line, place + 1);
    if (field.length == 0)
        ts_error_append(error, " is empty");
    else if (!ts_field_is_utf8(field))
        ts_error_append(error, " is not UTF-8 text");
    else
        ts_error_append(error, ": '%.*s' %s", TS_SHOW_FIELD(field), what);
    return TS_FAILED;
}

/* R prints "[1] 17 4 30", where the number in brackets is a position. */
static bool starts_with_position(const ts_lines *lines)
{
    const char *after = lines->value[0].at + lines->value[0].length;
    return lines->count > 1 && lines->value[0].length > 0 && ts_is_among(*after, "])") &&
           after + 1 + strspn(after + 1, " \t\"") == lines->value[1].at;
}

ts_status ts_lines_integers(const ts_lines *lines, int64_t first, bool gaps, ts_buffer *to, ts_error *error)
{
    int64_t count = to->size / (int64_t)sizeof(int64_t);
    if (starts_with_position(lines))
        return ts_lines_refuse(lines, 0, "seems to be the position of the values after it; remove it", error);
    if (ts_buffer_resize(to, count + lines->count, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *values = to->data;
    for (int64_t i = first; i < lines->count; i++) {
        const ts_field field = lines->value[i];
        ts_decimal number;
        if (ts_field_digits(field, &values[count]) || ts_field_whole(field, &values[count]))
            count++;
        else if (field.length > 0 || !gaps)
            return ts_lines_refuse(
                lines, i,
                !ts_field_is_number(field) ||
                        (ts_field_decimal(field, &number) && number.billionths % 10000000 == 0 && number.billionths > 0)
                    ? "is not a whole number"
                    : "is not an exact whole number of 64 bits; write all its digits, with no separator",
                error);
    }
    to->size = count * (int64_t)sizeof(int64_t);
    return TS_OK;
}
