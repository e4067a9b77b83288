#include "io/text/delimited.h"

#include "core/text/datetime.h"

#include <errno.h>
#include <strings.h>
#include <zlib.h>

#define START_BYTES (256 * TS_KIB)
#define LONGEST_RECORD (16 * TS_MIB)

enum { MOST_TITLE_RECORDS = 32 };

/* Appends up to `bytes` of the file, and a line end if they are its last and have none. */
static ts_status read_more(ts_delimited *file, int64_t bytes, ts_buffer *to, ts_error *error)
{
    const int64_t old_size = to->size;
    if (ts_buffer_resize(to, old_size + bytes, 1, error))
        return TS_FAILED;
    char *text = to->data;
    const int got = gzread(file->stream, text + old_size, (unsigned)bytes);
    int code;
    gzerror(file->stream, &code);
    if (code == Z_ERRNO)
        return ts_fail(error, "%s: %s", file->name, strerror(errno));
    if (got < 0 || code != Z_OK)
        return ts_fail(error, "%s: the gzip data is %s", file->name, code == Z_BUF_ERROR ? "cut short" : "damaged");
    to->size = old_size + got;
    file->ended = got < bytes;
    if (file->ended && to->size > 0 && text[to->size - 1] != '\n')
        text[to->size++] = '\n';
    return TS_OK;
}

static ts_status refuse_long_record(const ts_delimited *file, ts_error *error)
{
    return ts_fail(error, "%s: has a line longer than the limit of %d MiB", file->name, (int)(LONGEST_RECORD / TS_MIB));
}

ts_status ts_delimited_read(ts_delimited *file, int64_t bytes, ts_buffer *block, ts_error *error)
{
    block->size = 0;
    if (ts_buffer_append(block, file->pending.data, file->pending.size, error))
        return TS_FAILED;
    file->pending.size = 0;
    int64_t whole = 0;
    for (bytes = ts_min(bytes, LONGEST_RECORD / 4); whole == 0 && !file->ended; bytes = block->size) {
        if (block->size >= LONGEST_RECORD)
            return refuse_long_record(file, error);
        if (read_more(file, ts_min(bytes, LONGEST_RECORD - block->size), block, error))
            return TS_FAILED;
        whole = ts_whole_records(block->data, block->size, file->separator);
    }
    if (file->ended)
        return TS_OK;
    const int64_t rest = block->size - whole;
    block->size = whole;
    return ts_buffer_append(&file->pending, (const char *)block->data + whole, rest, error);
}

int64_t ts_delimited_position(const ts_delimited *file)
{
    return gzoffset(file->stream);
}

/* Reads the start of the file, and makes its whole lines the sample. */
static ts_status read_start(ts_delimited *file, ts_error *error)
{
    int64_t whole = 0;
    while (whole <= file->start.size / 2 && !file->ended && file->start.size < LONGEST_RECORD) {
        if (read_more(file, ts_max(START_BYTES, file->start.size), &file->start, error))
            return TS_FAILED;
        const char *text = file->start.data;
        if (file->start.size >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0))
            return ts_fail(error, "%s: is UTF-16 text; save it as UTF-8", file->name);
        if (memchr(text, '\0', (size_t)ts_clamp(file->start.size, 0, 16)))
            return ts_fail(error, "%s: is not delimited UTF-8 text, plain or gzip", file->name);
        whole = file->start.size - (!file->ended && text[file->start.size - 1] == '\r');
        while (whole > 0 && text[whole - 1] != '\n' && text[whole - 1] != '\r')
            whole--;
    }
    if (whole == 0 && !file->ended)
        return refuse_long_record(file, error);
    file->sample = file->start.data;
    file->sample_end = file->sample + whole;
    if (whole > 3)
        file->sample = ts_skip_mark(file->sample);
    if (whole > 3 && memcmp(file->sample, "{\"", 2) == 0)
        return ts_fail(error, "%s: is JSON, but a log must be delimited text such as CSV", file->name);
    return TS_OK;
}

/* How many of the sample's records have the commonest width above one, and that width. */
static int count_regular(const ts_delimited *file, ts_dialect separator, int *width)
{
    int records[TS_MAX_FIELDS + 2] = {0};
    ts_record record;
    const char *at = file->sample;
    for (int seen = 0; at < file->sample_end && seen<TS_SAMPLE_RECORDS; seen += record.filled> 0) {
        at = ts_record_split(&record, at, file->sample_end, separator);
        records[ts_min(record.count, TS_MAX_FIELDS + 1)] += record.filled > 1;
    }
    *width = 1;
    for (int count = 2; count < TS_COUNT(records); count++)
        if (records[count] >= ts_max(records[*width], 1))
            *width = count;
    return records[*width];
}

/* Of separators that fit equally well the first wins, since fields hold commas more often than tabs or semicolons.
 * Bars and blanks are common within fields, so they must fit far better. */
static void choose_separator(ts_delimited *file)
{
    static const ts_dialect choices[] = {{'\t', false, TS_AUTO}, {':', true, TS_AUTO},   {';', false, TS_AUTO},
                                         {',', false, TS_AUTO},  {'\1', false, TS_AUTO}, {'|', false, TS_AUTO},
                                         {' ', false, TS_AUTO}};
    int best = -1;
    for (int i = 0; i < TS_COUNT(choices); i++) {
        int width;
        const int regular = count_regular(file, choices[i], &width);
        if (regular > (strchr("| ", choices[i].separator) ? 2 * best : best)) {
            best = regular;
            file->separator = choices[i];
        }
    }
}

/* Fields that start as numbers and dates do, which the names of columns do not. */
static int count_numbers(const ts_record *record)
{
    int numbers = 0;
    for (int i = 0; i < ts_min(record->filled, TS_MAX_FIELDS); i++) {
        ts_decimal number;
        numbers += ts_field_decimal(record->field[i], &number) || ts_field_date(record->field[i], &number);
    }
    return numbers;
}

static bool names_columns(const ts_record *record, const ts_dialect_hints *hints)
{
    int names = 0;
    for (int i = 0; i < ts_min(record->filled, TS_MAX_FIELDS); i++)
        names += hints->is_name(record->field[i], hints->context);
    return names >= 2;
}

static bool is_title(const ts_record *record, int width)
{
    if (record->field[0].length > 0 && record->field[0].at[0] == '#' && record->filled != width)
        return true;
    return record->filled == 0 || (record->filled == 1 && width > 1 && count_numbers(record) == 0);
}

static void skip_record(ts_delimited *file, ts_record *record)
{
    file->sample = ts_record_split(record, file->sample, file->sample_end, file->separator);
    file->first_line += record->lines;
}

/* The start of the record near the top that names columns, or NULL. Whatever stands above it is a title, unless it has
 * the numbers and the width of a row. */
static const char *find_named_header(const ts_delimited *file, const ts_dialect_hints *hints)
{
    ts_record record;
    const char *at = file->sample;
    for (int seen = 0; at < file->sample_end && seen<MOST_TITLE_RECORDS; seen += record.filled> 0) {
        const char *next = ts_record_split(&record, at, file->sample_end, file->separator);
        if (names_columns(&record, hints))
            return at;
        if (record.filled >= file->width && count_numbers(&record) > 1)
            break;
        at = next;
    }
    return NULL;
}

/* Whether the sample starts with a record of words above one with numbers. */
static bool starts_with_words(const ts_delimited *file)
{
    ts_record record;
    const char *at = ts_record_split(&record, file->sample, file->sample_end, file->separator);
    if (count_numbers(&record) > 0)
        return false;
    for (record.filled = 0; at < file->sample_end && record.filled == 0;)
        at = ts_record_split(&record, at, file->sample_end, file->separator);
    return count_numbers(&record) > 0;
}

/* Whether the sample starts with the 0,1,2,... that pandas gives to columns without names. That could be a row of a log
 * of small numbers, so the next record must have a field as long as a time. */
static bool starts_with_column_numbers(const ts_delimited *file)
{
    ts_record record;
    const char *at = ts_record_split(&record, file->sample, file->sample_end, file->separator);
    const int first = record.field[0].length == 0; /* above the index */
    if (record.count - first < 3 || record.count > TS_MAX_FIELDS || at == file->sample_end)
        return false;
    int64_t number;
    for (int i = first; i < record.count; i++)
        if (!ts_field_digits(record.field[i], &number) || number != i - first)
            return false;
    ts_record_split(&record, at, file->sample_end, file->separator);
    for (int i = 0; i < ts_min(record.filled, TS_MAX_FIELDS); i++)
        if (record.field[i].length >= 8)
            return true;
    return false;
}

static void skip_to_rows(ts_delimited *file, const ts_dialect_hints *hints)
{
    const char *named = hints->header == TS_HEADER_NO ? NULL : find_named_header(file, hints);
    ts_record record;
    file->first_line = 1;
    while (file->sample < (named ? named : file->sample_end)) {
        ts_record_split(&record, file->sample, file->sample_end, file->separator);
        if (!named && !is_title(&record, file->width))
            break;
        skip_record(file, &record);
    }
    if (file->sample < file->sample_end && hints->header != TS_HEADER_NO &&
        (named || hints->header == TS_HEADER_YES || starts_with_words(file) || starts_with_column_numbers(file))) {
        const char *line = file->sample;
        skip_record(file, &file->header);
        file->header_line = (ts_field){line, (int)(file->sample - line), TS_BARE};
        file->width = file->header.count;
    }
}

ts_status ts_delimited_open(ts_delimited *file, ts_inputs *inputs, const char *name, const ts_dialect_hints *hints,
                            ts_error *error)
{
    file->name = name;
    if (ts_inputs_add(inputs, name, error))
        return TS_FAILED;
    file->stream = gzopen(name, "rbe");
    if (!file->stream)
        return ts_fail(error, "%s: %s", name, strerror(errno));
    gzbuffer(file->stream, 32 * TS_KIB);
    if (read_start(file, error))
        return TS_FAILED;
    file->separator = hints->separator;
    if (file->separator.separator == 0)
        choose_separator(file);
    count_regular(file, file->separator, &file->width);
    skip_to_rows(file, hints);
    if (file->width > TS_MAX_FIELDS)
        return ts_fail(error, "%s: has more than the limit of %d columns", name, TS_MAX_FIELDS);
    const char *end = (const char *)file->start.data + file->start.size;
    return ts_buffer_append(&file->pending, file->sample, end - file->sample, error);
}

bool ts_delimited_is_empty(const ts_delimited *file)
{
    ts_record record = {0};
    for (const char *at = file->sample; at < file->sample_end && record.filled == 0;)
        at = ts_record_split(&record, at, file->sample_end, file->separator);
    return file->ended && record.filled == 0;
}

void ts_delimited_close(ts_delimited *file)
{
    if (file->stream)
        gzclose(file->stream);
    ts_buffer_free(&file->start);
    ts_buffer_free(&file->pending);
    *file = (ts_delimited){0};
}
