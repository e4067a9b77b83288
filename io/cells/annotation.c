#include "io/cells/annotation.h"

#include "core/base/half.h"
#include "core/text/near.h"
#include "io/cells/values.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ts_status add_levels(ts_annotation *annotation, ts_values *values, int64_t count, ts_error *error)
{
    for (int64_t i = 0; values->text && i < count; i++) {
        const char *string = ((const char **)values->data.data)[i];
        if (ts_buffer_append(&annotation->starts, &annotation->characters.size, sizeof(int64_t), error) ||
            ts_buffer_append(&annotation->characters, string, (int64_t)strlen(string) + 1, error))
            return TS_FAILED;
    }
    if (values->text)
        return TS_OK;
    const ts_type wide = values->type.kind == TS_FLOAT ? TS_FLOAT64 : TS_INT64;
    return ts_convert_buffer(&values->data, wide, values->type, error)
               ? TS_FAILED
               : ts_buffer_append(&annotation->numbers, values->data.data, values->data.size, error);
}

/* Any number of rows will do if `rows` is negative. */
static ts_status read_levels(ts_annotation *annotation, const ts_cells *cells, int64_t rows, int64_t most,
                             ts_error *error)
{
    const ts_element *column = annotation->column;
    if (column->refusal)
        return ts_fail(error, "%s", column->refusal);
    if (!column->values.path)
        return ts_fail(error, "%s: has no names for %.3s", cells->root.name, column->target);
    ts_values values = {0};
    bool failed = ts_values_open(&values, &cells->root, column->categories.path ? column->categories : column->values,
                                 TS_BY_ROWS, error) ||
                  (rows >= 0 && ts_values_expect(&values, rows, error));
    if (!failed &&
        (values.rank > 1 || values.type.kind == TS_COMPLEX || (values.type.kind == TS_OPAQUE && !values.text)))
        failed = ts_fail(error, "%s: is not a list of strings, real numbers or bools", values.name);
    annotation->text = values.text;
    annotation->type = values.type;
    annotation->levels = values.rows;
    const int64_t count = ts_min(most, values.rows);
    for (int64_t first = 0; first < count && !failed; first += values.block) {
        const ts_span span = {first, ts_min(values.block, count - first)};
        failed = ts_values_read(&values, NULL, span, error) || add_levels(annotation, &values, span.count, error);
    }
    ts_values_close(&values);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_annotation_peek(ts_annotation *annotation, const ts_cells *cells, const ts_element *column, int64_t most,
                             ts_error *error)
{
    annotation->column = column;
    return read_levels(annotation, cells, -1, most, error);
}

/* Reads a categorical's codes, or a mask, as codes of `levels` levels. */
static ts_status read_codes(const ts_cells *cells, ts_source source, int first_code, int64_t levels, int64_t rows,
                            ts_buffer *codes, ts_error *error)
{
    ts_values values = {0};
    bool failed =
        ts_values_open(&values, &cells->root, source, TS_BY_ROWS, error) || ts_values_expect(&values, rows, error);
    values.type = values.type.kind == TS_BOOL ? TS_UINT8 : values.type;
    for (int64_t first = 0; first < rows && !failed; first += values.block)
        failed = ts_values_read(&values, NULL, (ts_span){first, ts_min(values.block, rows - first)}, error) ||
                 ts_values_to_codes(&values, first_code, levels, error) ||
                 ts_buffer_append(codes, values.data.data, values.data.size, error);
    ts_values_close(&values);
    return failed ? TS_FAILED : TS_OK;
}

static bool is_nan(const ts_annotation *annotation, int64_t level)
{
    return annotation->type.kind == TS_FLOAT && isnan(((const double *)annotation->numbers.data)[level]);
}

ts_status ts_annotation_load(ts_annotation *annotation, const ts_cells *cells, const ts_element *column, int64_t rows,
                             ts_error *error)
{
    annotation->column = column;
    if (ts_source_check_crc(&cells->root, column->values, error) ||
        ts_source_check_crc(&cells->root, column->mask, error) ||
        ts_source_check_crc(&cells->root, column->categories, error) ||
        read_levels(annotation, cells, column->categories.path ? -1 : rows, INT64_MAX, error))
        return TS_FAILED;
    if (column->categories.path)
        return read_codes(cells, column->values, column->first_code, annotation->levels, rows, &annotation->codes,
                          error);
    if (column->mask.path ? read_codes(cells, column->mask, 0, 2, rows, &annotation->codes, error)
                          : ts_buffer_resize(&annotation->codes, rows, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *code = annotation->codes.data;
    for (int64_t row = 0; row < rows; row++)
        code[row] = (column->mask.path && code[row]) || is_nan(annotation, row) ? -1 : row;
    return TS_OK;
}

void ts_annotation_free(ts_annotation *annotation)
{
    ts_buffer_free(&annotation->codes);
    ts_buffer_free(&annotation->order);
    ts_buffer_free(&annotation->characters);
    ts_buffer_free(&annotation->starts);
    ts_buffer_free(&annotation->numbers);
}

ts_annotation_value ts_annotation_level(const ts_annotation *annotation, int64_t level)
{
    const void *numbers = annotation->numbers.data;
    if (annotation->text)
        return (ts_annotation_value){(const char *)annotation->characters.data +
                                     ((const int64_t *)annotation->starts.data)[level]};
    if (annotation->type.kind == TS_FLOAT)
        return (ts_annotation_value){.number = ((const double *)numbers)[level]};
    return (ts_annotation_value){.number = annotation->type.kind == TS_UNSIGNED
                                               ? (long double)((const uint64_t *)numbers)[level]
                                               : (long double)((const int64_t *)numbers)[level]};
}

bool ts_annotation_parse(const ts_annotation *annotation, const char *text, ts_annotation_value *value)
{
    const ts_type type = annotation->type;
    *value = (ts_annotation_value){text, strcasecmp(text, "true") == 0};
    if (annotation->text || value->number > 0 || strcasecmp(text, "false") == 0)
        return true;
    char *end;
    if (type.kind != TS_FLOAT)
        value->number = strtold(text, &end);
    else if (type.width == sizeof(uint16_t))
        value->number = ts_half_to_float(ts_half_from_float(strtof(text, &end)));
    else
        value->number = type.width == sizeof(double) ? strtod(text, &end) : (double)strtof(text, &end);
    return end > text && !*end && !isnan(value->number) &&
           (type.kind != TS_BOOL || value->number == 0 || value->number == 1);
}

int ts_annotation_compare(const ts_annotation *annotation, int64_t level, ts_annotation_value value)
{
    const ts_annotation_value own = ts_annotation_level(annotation, level);
    return annotation->text ? strcmp(own.text, value.text) : (own.number > value.number) - (own.number < value.number);
}

static int by_value(const void *left, const void *right, void *annotation)
{
    const int64_t a = *(const int64_t *)left;
    const int64_t b = *(const int64_t *)right;
    const int order = ts_annotation_compare(annotation, a, ts_annotation_level(annotation, b));
    return order ? order : (a > b) - (a < b);
}

ts_status ts_annotation_sort(ts_annotation *annotation, ts_error *error)
{
    if (ts_buffer_resize(&annotation->order, annotation->levels, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *order = annotation->order.data;
    int64_t count = 0;
    for (int64_t level = 0; level < annotation->levels; level++)
        if (annotation->column->categories.path ? !is_nan(annotation, level)
                                                : ts_annotation_code(annotation, level) >= 0)
            order[count++] = level;
    annotation->order.size = count * (int64_t)sizeof *order;
    if (count > 0)
        qsort_r(order, (size_t)count, sizeof *order, by_value, annotation);
    return TS_OK;
}

/* How many sorted levels compare with a value as less than `limit`. */
static int64_t count_below(const ts_annotation *annotation, ts_annotation_value value, int limit)
{
    const int64_t *order = annotation->order.data;
    int64_t low = 0;
    for (int64_t high = annotation->order.size / (int64_t)sizeof *order; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (ts_annotation_compare(annotation, order[middle], value) < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

ts_span ts_annotation_find(const ts_annotation *annotation, const char *text)
{
    ts_annotation_value value;
    if (!ts_annotation_parse(annotation, text, &value))
        return (ts_span){0, 0};
    const int64_t first = count_below(annotation, value, 0);
    return (ts_span){first, count_below(annotation, value, 1) - first};
}

const char *ts_annotation_label(const ts_annotation *annotation, int64_t level, char room[TS_LABEL_ROOM])
{
    const ts_annotation_value value = ts_annotation_level(annotation, level);
    if (annotation->text)
        return value.text;
    if (annotation->type.kind == TS_BOOL)
        return value.number != 0 ? "True" : "False";
    if (fabsl(value.number) <= 0x1p64L && value.number == floorl(value.number)) {
        snprintf(room, TS_LABEL_ROOM, annotation->type.kind == TS_FLOAT ? "%.1Lf" : "%.0Lf", value.number);
        return room;
    }
    ts_annotation_value read = {0};
    for (int digits = 1; digits <= DBL_DECIMAL_DIG && (digits == 1 || read.number != value.number); digits++) {
        snprintf(room, TS_LABEL_ROOM, "%.*Lg", digits, value.number);
        ts_annotation_parse(annotation, room, &read);
    }
    return room;
}

ts_status ts_annotation_suggest(const ts_annotation *annotation, const char *text, ts_error *error)
{
    ts_near near = {text};
    char room[TS_LABEL_ROOM];
    for (int64_t level = 0; level < annotation->levels; level++)
        ts_near_offer(&near, ts_annotation_label(annotation, level, room));
    return ts_near_append(&near, error);
}
