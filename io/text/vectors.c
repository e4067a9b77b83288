#include "io/text/vectors.h"

#include "core/algo/vector.h"
#include "core/text/id_column.h"
#include "io/text/lines.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    ts_text_vectors *vectors;
    ts_lines lines;
    ts_buffer texts;      /* each id as it is written, with a NUL after it */
    bool text;            /* some id is no whole number */
    int64_t words, stray; /* how many, and the line of the last if it has neither digits nor quotes */
    int64_t announced;    /* vectors, by word2vec's header; or -1 */

    /* Evidence that the first column numbers the rows, and the second holds the ids. */
    int64_t counted;  /* rows whose id is one more than the last, from 0 or 1 */
    int64_t whole;    /* rows whose first value is digits alone, and not that of the row before */
    int64_t decimals; /* later values that are not */
    int64_t misread;  /* the first line whose id is a number, but not a whole one */
    int64_t joined;   /* ids that end in what may be the vector's first value */
} reader;

/* As 17:0.5, in the line 17:0.5,1.5. */
static bool ends_in_value(ts_field id)
{
    const char *colon = id.quoting == TS_BARE ? memrchr(id.at, ':', (size_t)id.length) : NULL;
    return colon && ts_field_is_number((ts_field){colon + 1, (int)(id.at + id.length - colon - 1), TS_BARE}) &&
           memchr(colon, '.', (size_t)(id.at + id.length - colon));
}

static ts_status add_id(reader *in, ts_error *error)
{
    const ts_lines *lines = &in->lines;
    const ts_field field = lines->value[0];
    ts_text_vectors *vectors = in->vectors;
    int64_t id = 0;
    if (field.length == 0 || ts_field_is_one_of(field, TS_MISSING_WORDS))
        return ts_lines_refuse(lines, 0, "means no value, but must be an id", error);
    if (ts_name_check(field, "id", error))
        return ts_error_at(error, "%s: line %" PRId64, lines->source.name, lines->line);
    if (!ts_field_id(field, &id)) {
        const bool number = ts_field_is_number(field) && ts_field_has(field, ".,+");
        in->text |= !number;
        in->words += !number;
        in->joined += ends_in_value(field);
        in->stray = field.quoting == TS_BARE && !ts_field_has(field, "0123456789") ? lines->line : 0;
        in->misread = number && !in->misread ? lines->line : in->misread;
    }
    in->counted += vectors->count == 0 ? id == 0 || id == 1
                                       : id > 0 && id - 1 == ((int64_t *)vectors->ids.data)[vectors->count - 1];
    vectors->quoted = field.quoting == TS_QUOTED && (vectors->quoted || vectors->count == 0);
    const int64_t start = in->texts.size;
    if (ts_buffer_append(&vectors->ids, &id, sizeof id, error) ||
        ts_buffer_resize(&in->texts, start + field.length + 1, 1, error))
        return TS_FAILED;
    in->texts.size = start + ts_field_copy(field, (char *)in->texts.data + start);
    return ts_buffer_append(&in->texts, "", 1, error);
}

static ts_status add_line(reader *in, ts_error *error)
{
    const ts_lines *lines = &in->lines;
    const char *name = lines->source.name;
    ts_text_vectors *vectors = in->vectors;
    const int64_t dim = lines->count - 1;
    if (dim < 1)
        return ts_fail(error, "%s: line %" PRId64 " has one field, but needs an id and then a vector", name,
                       lines->line);
    if (lines->mixed)
        return ts_fail(
            error, "%s: line %" PRId64 " has both commas and blanks between its values; write decimals with a point",
            name, lines->line);
    if (vectors->count > 0 && dim != vectors->dim)
        return ts_fail(error,
                       "%s: line %" PRId64 " has %" PRId64 " values after its id, but the lines before have %" PRId64,
                       name, lines->line, dim, vectors->dim);
    vectors->dim = dim;
    if (add_id(in, error) || ts_buffer_resize(&vectors->values, (vectors->count + 1) * dim, sizeof(float), error))
        return TS_FAILED;
    float *vector = (float *)vectors->values.data + vectors->count * dim;
    for (int64_t i = 0; i < dim; i++) {
        double value;
        if (!ts_field_real(lines->value[i + 1], ',', &value))
            return ts_lines_refuse(lines, i + 1, "is not a number, as every column after the id must be", error);
        vector[i] = (float)value;
        if (!isfinite(vector[i]))
            return ts_fail(error, "%s: line %" PRId64 " has %s in field %" PRId64, name, lines->line,
                           ts_not_finite_name(vector[i]), i + 2);
        in->decimals += i > 0 && !ts_field_is_digits(lines->value[i + 1]);
    }
    in->whole += ts_field_is_digits(lines->value[1]) && (vectors->count == 0 || vector[0] != vector[-dim]);
    vectors->count++;
    return TS_OK;
}

static bool has_decimals(const ts_lines *lines)
{
    for (int64_t i = 1; i < lines->count; i++)
        if (!ts_field_has(lines->value[i], ".,eE"))
            return false;
    return true;
}

/* A header of numbers looks like a row, so the first line is read as one, and taken back if the second reveals it. */
static ts_status read_first_lines(reader *in, ts_error *error)
{
    ts_lines *lines = &in->lines;
    int64_t count, dim;
    const bool sizes = lines->count == 2 && ts_field_digits(lines->value[0], &count) &&
                       ts_field_digits(lines->value[1], &dim) && dim > 1;
    const bool numbered = ts_lines_number_columns(lines) && lines->count > 2 && !lines->header_count;
    const bool named =
        numbered && (ts_is_item_heading(lines->value[0]) || ts_field_equals(lines->value[0], ts_field_of("0")));
    const bool word = named && !ts_field_is_number(lines->value[0]);
    /* word2vec's words may hold any of the other separators, and #. */
    lines->separator = sizes && lines->split_by == ' ' ? ' ' : '\0';
    if (add_line(in, error) || ts_lines_next(lines, error))
        return TS_FAILED;
    if (sizes && lines->count == dim + 1)
        in->announced = count;
    else if (!word && !(named && (lines->count == in->vectors->dim + 2 || (lines->count > 0 && has_decimals(lines)))))
        return TS_OK;
    lines->header_count = in->announced < 0 ? in->vectors->dim + 1 : 0;
    in->vectors->count = in->vectors->ids.size = in->texts.size = in->counted = in->whole = in->decimals = 0;
    in->text = false;
    in->words = 0;
    /* The end of a sentence, which word2vec lists first, is no item. */
    if (in->announced < 0 || !ts_field_equals(lines->value[0], ts_field_of("</s>")))
        return TS_OK;
    in->announced--;
    return ts_lines_next(lines, error);
}

static ts_status check_columns(const reader *in, ts_error *error)
{
    const int64_t count = in->vectors->count, dim = in->vectors->dim;
    const char *name = in->lines.source.name;
    if (in->misread && !in->text)
        return ts_fail(error,
                       "%s: line %" PRId64
                       " starts with a number that is not exactly whole, but needs an id and then a vector",
                       name, in->misread);
    if (in->words == 1 && in->stray && count > 2 && in->announced < 0)
        return ts_fail(error,
                       "%s: line %" PRId64
                       " has the only id that is a word; remove it, or put it in quotes if all ids are text",
                       name, in->stray);
    if (2 * in->joined > count && in->announced < 0)
        return ts_fail(error,
                       "%s: its ids end in a colon and a number, which may be the vector's first value; put a comma "
                       "or a blank after each id, or the ids in quotes",
                       name);
    /* One fewer is a file whose </s> was taken out. */
    if (in->announced >= 0 && count != in->announced && count != in->announced - 1)
        return ts_fail(error, "%s: has %" PRId64 " vectors, but its first line announces %" PRId64, name, count,
                       in->announced);
    const bool labelled = in->counted == count || in->lines.header_unnamed || count >= 16;
    if (labelled && count > 1 && in->whole == count && 2 * in->decimals > count * (dim - 1) && !in->text)
        return ts_fail(error,
                       "%s: its first column seems to number the rows, and its second to hold the ids; remove the "
                       "first, or write the second with decimal points if it is part of the vectors",
                       name);
    if (count > 0 && in->lines.header_count > dim + 1 && in->lines.header_aligned)
        return ts_fail(error, "%s: its header has %" PRId64 " columns, but its rows have %" PRId64, name,
                       in->lines.header_count, dim + 1);
    return TS_OK;
}

typedef struct {
    const char *text;
    int64_t row;
} named_row;

static int compare_texts(const void *a, const void *b)
{
    return strcmp(((const named_row *)a)->text, ((const named_row *)b)->text);
}

ts_status ts_number_texts(ts_names *names, const char *texts, int64_t count, int64_t *numbers, ts_error *error)
{
    named_row *rows = ts_allocate(count, sizeof *rows, error);
    if (!rows)
        return TS_FAILED;
    for (int64_t row = 0; row < count; row++, texts += strlen(texts) + 1)
        rows[row] = (named_row){texts, row};
    qsort(rows, (size_t)count, sizeof *rows, compare_texts);
    ts_status status = ts_names_reserve(names, count, error);
    for (int64_t i = 0; i < count && !status; i++) {
        numbers[rows[i].row] = i + 1;
        if (i > 0 && compare_texts(&rows[i - 1], &rows[i]) == 0)
            status = ts_fail(error, "has item '%s' twice", rows[i].text);
        else
            status = ts_names_add(names, i + 1, rows[i].text, (int64_t)strlen(rows[i].text), error);
    }
    free(rows);
    return status;
}

ts_status ts_text_vectors_read(ts_text_vectors *vectors, ts_inputs *inputs, const char *file, ts_error *error)
{
    reader in = {.vectors = vectors, .lines.keyed = true, .announced = -1};
    bool failed = ts_lines_open(&in.lines, inputs, file, error) || ts_lines_skip_headings(&in.lines, error) ||
                  (in.lines.count > 0 && read_first_lines(&in, error));
    while (!failed && in.lines.count > 0)
        failed = add_line(&in, error) || ts_lines_next(&in.lines, error);
    failed = failed || check_columns(&in, error);
    if (!failed && in.text && ts_number_texts(&vectors->names, in.texts.data, vectors->count, vectors->ids.data, error))
        failed = ts_error_at(error, "%s", in.lines.source.name);
    ts_lines_close(&in.lines);
    ts_buffer_free(&in.texts);
    return failed ? error->status : TS_OK;
}

void ts_text_vectors_free(ts_text_vectors *vectors)
{
    ts_buffer_free(&vectors->ids);
    ts_buffer_free(&vectors->values);
    ts_names_free(&vectors->names);
}
