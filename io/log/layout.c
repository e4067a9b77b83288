/* Finding a log's separator, title and header. */
#include "core/text/id_column.h"
#include "io/log/format.h"

#include <inttypes.h>

enum { MOST_TITLE_RECORDS = 32 };

bool ts_log_sample_next(ts_log_sample *sample, const ts_log_format *format, ts_record *record)
{
    while (sample->at < sample->end) {
        const char *line = sample->at;
        sample->at = ts_log_split(format, record, line, sample->end);
        if (record->filled > 0 && !ts_log_is_comment(line, record))
            return true;
    }
    return false;
}

/* Sets the commonest width above one, and returns how many records have it; or of sequences, how many have any. */
static int count_regular(ts_log_format *format, ts_log_sample sample, bool sequences)
{
    int records[TS_MAX_FIELDS + 2] = {0};
    int split = 0;
    ts_record record;
    for (int seen = 0; seen < TS_CENSUS_VALUES && ts_log_sample_next(&sample, format, &record); seen++) {
        records[ts_min(record.count, TS_MAX_FIELDS + 1)] += record.filled > 1;
        split += record.filled > 1;
    }
    format->width = 1;
    for (int count = 2; count < TS_COUNT(records); count++)
        if (records[count] >= ts_max(records[format->width], 1))
            format->width = count;
    return sequences ? split : records[format->width];
}

/* Of separators that fit equally well the first wins, since fields hold commas more often than tabs or semicolons.
 * Bars and blanks are common within fields, so they must fit far better. */
static void choose_separator(ts_log_format *format, ts_log_sample sample, bool sequences)
{
    static const char *const choices[] = {"\t", "::", ";", ",", "\1", "|", " "};
    int best = 0;
    const char *chosen = ",";
    for (int i = 0; i < TS_COUNT(choices); i++) {
        ts_separator_parse(choices[i], &format->dialect);
        const int regular = count_regular(format, sample, sequences);
        if (regular > (strchr("| ", *choices[i]) ? 2 * best : best)) {
            best = regular;
            chosen = choices[i];
        }
    }
    ts_separator_parse(chosen, &format->dialect);
}

/* A number, or a date however it is written, which the name of a column is not. */
static bool is_figure(ts_field field)
{
    ts_decimal date;
    if (ts_field_is_number(field) || ts_field_date(field, &date))
        return true;
    return field.length >= 6 && ts_is_digit(field.at[0]) && ts_field_has((ts_field){field.at + 1, 2, TS_BARE}, "/-.");
}

typedef struct {
    int names, figures, missing;
} field_counts;

static field_counts count_fields(const ts_record *record, const ts_log_options *options, const ts_missing *missing)
{
    field_counts counts = {0};
    for (int i = 0; i < ts_min(record->filled, TS_MAX_FIELDS); i++) {
        counts.names += ts_log_is_column_name(record->field[i], options);
        counts.figures += is_figure(record->field[i]);
        counts.missing += record->field[i].length > 0 && ts_field_is_missing(record->field[i], missing);
    }
    return counts;
}

typedef struct {
    ts_log_format *format;
    const ts_log_options *options;
    ts_missing missing;
} search;

/* The start of the record near the top that has two known names, or NULL. Whatever stands above it is a title, unless
 * it has the figures and the width of a row. */
static const char *find_named_header(const search *in, ts_log_sample sample)
{
    ts_record record;
    for (int seen = 0; sample.at < sample.end && seen < MOST_TITLE_RECORDS; seen += record.filled != 0) {
        const char *next = ts_log_split(in->format, &record, sample.at, sample.end);
        const field_counts counts = count_fields(&record, in->options, &in->missing);
        const bool comment = ts_log_is_comment(sample.at, &record);
        if (counts.names >= 2 && (!comment || record.filled == in->format->width))
            return sample.at;
        if (!comment && record.filled >= in->format->width && counts.figures > 1)
            break;
        sample.at = next;
    }
    return NULL;
}

/* How many of the rows have a value in a column, and how many of those are figures or as long as a time. */
typedef struct {
    int values, figures, long_ones;
} column_counts;

static void count_columns(const search *in, ts_log_sample rows, column_counts counts[TS_MAX_FIELDS])
{
    ts_record record;
    for (int seen = 0; seen < TS_CENSUS_VALUES && ts_log_sample_next(&rows, in->format, &record); seen++)
        for (int i = 0; i < ts_min(record.filled, TS_MAX_FIELDS); i++)
            if (!ts_field_is_missing(record.field[i], &in->missing)) {
                counts[i].values++;
                counts[i].figures += is_figure(record.field[i]);
                counts[i].long_ones += record.field[i].length >= 8;
            }
}

/* The 0,1,2,... that pandas gives to columns without names, after an empty field if it saved its index. */
static bool numbers_columns(const ts_record *record)
{
    const int first = record->field[0].length == 0;
    int64_t number;
    for (int i = first; i < ts_min(record->count, TS_MAX_FIELDS); i++)
        if (!ts_field_digits(record->field[i], &number) || number != i - first || record->field[i].length > 1 + (i > 9))
            return false;
    return record->count - first >= 2;
}

/* Whether a first record without two known names is a header: TS_AUTO if it may as well be a row. It is one if it is
 * unlike what stands below it: a word above a column of figures, or a column's number above text or times. */
static ts_choice judge_first_record(const search *in, const ts_record *first, ts_log_sample rows)
{
    const field_counts own = count_fields(first, in->options, &in->missing);
    const bool numbered = numbers_columns(first) && !in->options->sequences;
    if (!numbered && own.figures + own.missing > 0)
        return TS_NO;
    column_counts below[TS_MAX_FIELDS] = {0};
    count_columns(in, rows, below);
    bool doubt = own.names > 0;
    for (int i = 0; i < ts_min(first->count, TS_MAX_FIELDS); i++) {
        const column_counts column = below[i];
        if (numbered ? first->field[i].length == 0 || 2 * column.figures < column.values ||
                           2 * column.long_ones > column.values
                     : first->field[i].length > 0 && column.values > 0 && 10 * column.figures >= 9 * column.values)
            return TS_YES;
        doubt |= 2 * column.figures > column.values;
    }
    ts_record second;
    if (!ts_log_sample_next(&rows, in->format, &second))
        return TS_NO;
    /* A list of pairs that is sorted by user often starts 0,1 and 0,2. */
    if (numbered)
        return first->count == 2 && ts_field_equals(second.field[0], first->field[0]) ? TS_NO : TS_AUTO;
    return doubt || count_fields(&second, in->options, &in->missing).figures > 0 ? TS_AUTO : TS_NO;
}

/* Moves past empty lines, comments and titles: all lines above `header` if that is known, and else those of one field
 * that is no figure. Returns the head as it was at the first title that no empty line follows, if there is one. */
static ts_log_sample skip_titles(ts_log_format *format, ts_log_sample *head, const char *header, int64_t *loose_lines)
{
    ts_log_sample loose = *head;
    ts_record record;
    while (head->at < (header ? header : head->end)) {
        const char *next = ts_log_split(format, &record, head->at, head->end);
        const bool title = record.filled > 0 && !ts_log_is_comment(head->at, &record) &&
                           !(*head->at == '#' && record.filled != format->width);
        if (title && !header && (record.filled > 1 || format->width == 1 || is_figure(record.field[0])))
            break;
        head->at = next;
        format->first_line += record.lines;
        format->title_lines += title;
        *loose_lines = title || (*loose_lines > 0 && record.filled > 0) ? *loose_lines + record.lines : 0;
        loose = *loose_lines == 0 ? *head : loose;
    }
    return loose;
}

static ts_status take_header(ts_log_format *format, const ts_record *record, ts_error *error)
{
    for (int i = 0; i < record->count; i++)
        if (i == TS_MAX_FIELDS || !ts_column_names_add(&format->names, record->field[i]))
            return ts_fail(error, "has more than the limit of %d columns, or of %d KiB of their names", TS_MAX_FIELDS,
                           TS_COLUMN_NAME_BYTES >> 10);
    format->header_line = format->first_line;
    format->first_line += record->lines;
    format->width = record->count;
    return TS_OK;
}

static ts_status find_header(ts_log_format *format, ts_log_sample *head, const ts_log_options *options, ts_error *error)
{
    search in = {.format = format, .options = options};
    ts_missing_init(&in.missing, options->missing);
    const char *named = options->header == TS_NO ? NULL : find_named_header(&in, *head);
    int64_t loose_lines = 0;
    const ts_log_sample loose = skip_titles(format, head, named, &loose_lines);
    if (head->at == head->end)
        return TS_OK;
    ts_record first;
    const ts_log_sample rows = {ts_log_split(format, &first, head->at, head->end), head->end};
    const ts_choice header = named ? TS_YES : options->header ? options->header : judge_first_record(&in, &first, rows);
    if (header == TS_AUTO)
        return ts_fail(error,
                       "line %" PRId64
                       " may be a header or a row; give " TS_PARAM(header) " yes or " TS_PARAM(header) " no",
                       format->first_line);
    if (header == TS_YES) {
        *head = rows;
        return take_header(format, &first, error);
    }
    /* Directly above rows, a lone word is no title but a damaged row. */
    *head = loose;
    format->first_line -= loose_lines;
    format->title_lines = ts_max(format->title_lines - loose_lines, 0);
    return TS_OK;
}

static ts_status find_keys(ts_log_format *format, ts_log_sample head, ts_error *error)
{
    for (const char *at = head.at; at < head.end; at = ts_line_end(at) + 1)
        ts_json_add_keys(&format->names, at);
    format->json = true;
    format->width = format->names.count;
    ts_record record;
    if (format->width > 0 && ts_log_sample_next(&head, format, &record))
        return TS_OK;
    return ts_fail(error, "is not JSON Lines, which has one object on each line and its keys in double quotes; for an "
                          "array, pipe it in, as in: jq -c '.[]' FILE | treeslice ... -");
}

ts_status ts_log_choose_layout(ts_log_format *format, ts_log_sample *head, const ts_log_options *options,
                               ts_error *error)
{
    const char *start = head->at;
    format->first_line = 1;
    format->dialect = options->dialect;
    const char *first = start;
    while (first < head->end && *first == '#')
        first = ts_past_line_end(ts_line_end(first), head->end);
    if (!options->dialect.separator && ts_json_starts(first, head->end))
        return find_keys(format, *head, error);
    if (!options->dialect.separator)
        choose_separator(format, *head, options->sequences);
    count_regular(format, *head, false);
    if (find_header(format, head, options, error))
        return TS_FAILED;
    format->first_byte = head->at - start;
    if (format->width > TS_MAX_FIELDS && !options->sequences)
        return ts_fail(
            error, "has more than the limit of %d columns; " TS_PARAM(sequences) " reads a user's items from a line",
            TS_MAX_FIELDS);
    format->width = (int)ts_min(format->width, TS_MAX_FIELDS);
    return TS_OK;
}
