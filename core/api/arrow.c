#include "core/api/arrow.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { BILLION = 1000000000, DAY = 86400, INLINE_BYTES = 12 };

static bool storage_of(const char *format, ts_arrow_storage *storage)
{
    /* A timestamp's zone says only how to show it. */
    static const struct {
        const char *prefix;
        ts_arrow_storage storage;
    } known[] = {
        {"n", {TS_ARROW_NULL}},
        {"c", {TS_ARROW_SIGNED, 1}},
        {"s", {TS_ARROW_SIGNED, 2}},
        {"i", {TS_ARROW_SIGNED, 4}},
        {"l", {TS_ARROW_SIGNED, 8}},
        {"C", {TS_ARROW_UNSIGNED, 1}},
        {"S", {TS_ARROW_UNSIGNED, 2}},
        {"I", {TS_ARROW_UNSIGNED, 4}},
        {"L", {TS_ARROW_UNSIGNED, 8}},
        {"f", {TS_ARROW_FLOAT, 4}},
        {"g", {TS_ARROW_FLOAT, 8}},
        {"u", {TS_ARROW_STRING, 4}},
        {"U", {TS_ARROW_STRING, 8}},
        {"z", {TS_ARROW_STRING, 4}},
        {"Z", {TS_ARROW_STRING, 8}},
        {"vu", {TS_ARROW_STRING_VIEW, 16}},
        {"vz", {TS_ARROW_STRING_VIEW, 16}},
        {"tdD", {TS_ARROW_DAYS, 4}},
        {"tdm", {TS_ARROW_TIMESTAMP, 8, 1000}},
        {"tss:", {TS_ARROW_TIMESTAMP, 8, 1}},
        {"tsm:", {TS_ARROW_TIMESTAMP, 8, 1000}},
        {"tsu:", {TS_ARROW_TIMESTAMP, 8, 1000000}},
        {"tsn:", {TS_ARROW_TIMESTAMP, 8, BILLION}},
    };
    for (int i = 0; i < TS_COUNT(known); i++)
        if (strncmp(format, known[i].prefix, strlen(known[i].prefix)) == 0) {
            *storage = known[i].storage;
            return true;
        }
    /* "d:PRECISION,SCALE", and then the bits if they are not 128. */
    char *rest = strncmp(format, "d:", 2) == 0 ? strchr(format, ',') : NULL;
    if (!rest)
        return false;
    const long places = strtol(rest + 1, &rest, 10), bits = *rest == ',' ? strtol(rest + 1, NULL, 10) : 128;
    if (places < 0 || places > 18 || (bits != 32 && bits != 64 && bits != 128))
        return false;
    *storage = (ts_arrow_storage){TS_ARROW_DECIMAL, (int)bits / 8, 1};
    for (long i = 0; i < places; i++)
        storage->scale *= 10;
    return true;
}

bool ts_arrow_type_of(const struct ArrowSchema *schema, ts_arrow_type *type)
{
    *type = (ts_arrow_type){0};
    if (!schema->dictionary)
        return storage_of(schema->format, &type->values);
    return !schema->dictionary->dictionary && storage_of(schema->format, &type->indices) &&
           storage_of(schema->dictionary->format, &type->values);
}

/* Arrow does not promise alignment. */
#define LOAD(type, bytes) (*(type *)memcpy(&(type){0}, bytes, sizeof(type)))

static inline int64_t integer_at(ts_arrow_storage storage, const char *bytes)
{
    const bool is_unsigned = storage.kind == TS_ARROW_UNSIGNED;
    switch (storage.width) {
    case 1:
        return is_unsigned ? (int64_t)LOAD(uint8_t, bytes) : (int64_t)LOAD(int8_t, bytes);
    case 2:
        return is_unsigned ? (int64_t)LOAD(uint16_t, bytes) : (int64_t)LOAD(int16_t, bytes);
    case 4:
        return is_unsigned ? (int64_t)LOAD(uint32_t, bytes) : (int64_t)LOAD(int32_t, bytes);
    default:
        return LOAD(int64_t, bytes);
    }
}

static const char *value_at(ts_arrow_storage storage, const struct ArrowArray *array, int64_t row)
{
    return (const char *)array->buffers[1] + (array->offset + row) * storage.width;
}

static ts_cell instant(int64_t ticks, int64_t scale)
{
    const int64_t rest = ticks % scale;
    return (ts_cell){TS_CELL_INSTANT,
                     {ticks / scale - (rest < 0), (rest < 0 ? rest + scale : rest) * (BILLION / scale)}};
}

static ts_cell decimal(__int128_t units, int64_t scale)
{
    const __int128_t rest = units % scale, whole = units / scale - (rest < 0);
    if (whole < INT64_MIN || whole > INT64_MAX)
        return (ts_cell){TS_CELL_INEXACT};
    return (ts_cell){TS_CELL_NUMBER, {(int64_t)whole, (int64_t)((rest < 0 ? rest + scale : rest) * BILLION / scale)}};
}

/* With the fewest decimal places that give the float back, as it would be written in a log. */
static ts_cell real(double value, bool single)
{
    if (isnan(value))
        return (ts_cell){TS_CELL_NULL};
    if (fabs(value) >= (single ? 0x1p24 : 0x1p53))
        return (ts_cell){TS_CELL_INEXACT};
    const double whole = floor(value);
    for (int64_t scale = 1;; scale *= 10) {
        const double digits = round((value - whole) * (double)scale), back = whole + digits / (double)scale;
        if (scale == BILLION || (single ? (float)back == (float)value : back == value))
            return (ts_cell){TS_CELL_NUMBER,
                             {(int64_t)whole, ts_min((int64_t)digits * (BILLION / scale), BILLION - 1)}};
    }
}

static ts_cell text(const char *at, int64_t length)
{
    if (length <= 0)
        return (ts_cell){TS_CELL_NULL};
    return (ts_cell){TS_CELL_TEXT, .text = ts_field_trimmed(at, at + ts_min(length, INT32_MAX), TS_BARE)};
}

static ts_cell string_view(const struct ArrowArray *array, const char *view)
{
    const int32_t length = LOAD(int32_t, view);
    if (length <= INLINE_BYTES)
        return text(view + 4, length);
    return text((const char *)array->buffers[2 + LOAD(int32_t, view + 8)] + LOAD(int32_t, view + 12), length);
}

ts_cell ts_arrow_cell(const ts_arrow_type *type, const struct ArrowArray *array, int64_t row,
                      char digits[TS_CELL_DIGITS])
{
    if (type->indices.kind != TS_ARROW_NULL) {
        if (ts_arrow_is_null(array, row))
            return (ts_cell){TS_CELL_NULL};
        row = integer_at(type->indices, value_at(type->indices, array, row));
        array = array->dictionary;
    }
    const ts_arrow_storage storage = type->values;
    if (storage.kind == TS_ARROW_NULL || row < 0 || row >= array->length || ts_arrow_is_null(array, row))
        return (ts_cell){TS_CELL_NULL};
    const char *bytes = value_at(storage, array, row);
    const int64_t integer = integer_at(storage, bytes);
    switch (storage.kind) {
    case TS_ARROW_FLOAT:
        return storage.width == 4 ? real(LOAD(float, bytes), true) : real(LOAD(double, bytes), false);
    case TS_ARROW_DECIMAL:
        return decimal(storage.width == 16 ? LOAD(__int128_t, bytes) : integer, storage.scale);
    case TS_ARROW_STRING:
        return text((const char *)array->buffers[2] + integer, integer_at(storage, bytes + storage.width) - integer);
    case TS_ARROW_STRING_VIEW:
        return string_view(array, bytes);
    case TS_ARROW_DAYS:
        return instant(integer * DAY, 1);
    case TS_ARROW_TIMESTAMP:
        return instant(integer, storage.scale);
    default:
        if (storage.kind == TS_ARROW_UNSIGNED && integer < 0)
            return text(digits, snprintf(digits, TS_CELL_DIGITS, "%" PRIu64, (uint64_t)integer));
        return (ts_cell){TS_CELL_NUMBER, {integer, 0}};
    }
}
