#include "io/array/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char MAGIC[] = "\x93NUMPY";

/* A header of 32 axes is under 1 KiB. */
enum { MAGIC_BYTES = 6, LONGEST_HEADER = 16384 };

static const char KIND_LETTERS[] = {[TS_SIGNED] = 'i', [TS_UNSIGNED] = 'u', [TS_FLOAT] = 'f', [TS_BOOL] = 'b'};
static const char OWN_ORDER = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<';
static const char OTHER_ORDER = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '<' : '>';

/* What follows `key` in the header's dictionary; "" if it is absent. */
static const char *value_of(const char *dictionary, const char *key)
{
    const char *found = strstr(dictionary, key);
    if (!found)
        return "";
    found += strlen(key);
    return found + strspn(found, "'\": ");
}

static ts_status parse_type(ts_type *type, const char *text, ts_error *error)
{
    const int length = (int)strcspn(text, "'\"");
    for (ts_kind kind = TS_SIGNED; length == 3 && strchr("<>|=", text[0]) && kind <= TS_BOOL; kind++) {
        const int width = text[2] - '0';
        const char *widths = kind == TS_FLOAT ? "248" : "1248";
        if (text[1] == KIND_LETTERS[kind] && strchr(kind == TS_BOOL ? "1" : widths, text[2])) {
            *type = (ts_type){kind, width, width > 1 && text[0] == OTHER_ORDER};
            return TS_OK;
        }
    }
    if (length >= 3 && strchr("<>=", text[0]) &&
        (strncmp(text + 1, "c8'", 3) == 0 || strncmp(text + 1, "c16'", 4) == 0)) {
        *type = (ts_type){TS_COMPLEX, length == 3 ? 8 : 16, text[0] == OTHER_ORDER};
        return TS_OK;
    }
    if (length == 2 && text[1] == 'O')
        return ts_fail(error, "holds Python objects, as rows of unequal length do; save an array of numbers");
    return ts_fail(error, "its elements are not integers, bools, floats or complex numbers");
}

static bool parse_shape(ts_npy *npy, const char *text)
{
    if (*text != '(')
        return false;
    for (text += 1 + strspn(text + 1, " "); *text != ')'; text += strspn(text, "L, ")) {
        if (!isdigit((unsigned char)*text) || npy->rank == TS_MAX_RANK)
            return false;
        int64_t length = 0;
        for (; isdigit((unsigned char)*text); text++)
            length = ts_size_add(ts_size_multiply(length, 10), *text - '0');
        npy->shape[npy->rank++] = length;
    }
    npy->count = ts_size_product(npy->shape, npy->rank);
    return ts_size_multiply(npy->count, npy->type.width) < INT64_MAX;
}

static int axes_longer_than_one(const ts_npy *npy)
{
    int axes = 0;
    for (int axis = 0; axis < npy->rank; axis++)
        axes += npy->shape[axis] > 1;
    return axes;
}

ts_status ts_npy_parse(ts_npy *npy, const void *bytes, int64_t size, ts_error *error)
{
    const uint8_t *start = bytes;
    *npy = (ts_npy){0};
    if (size < 12 || memcmp(start, MAGIC, MAGIC_BYTES) != 0)
        return ts_fail(error, "is not a .npy file");
    if (start[6] < 1 || start[6] > 3)
        return ts_fail(error, "has .npy version %d, but only 1 to 3 are known", start[6]);
    const int before = start[6] == 1 ? 10 : 12;
    int64_t length = 0;
    for (int i = before - 1; i >= 8; i--)
        length = length << 8 | start[i];
    npy->offset = before + length;
    if (npy->offset > ts_min(size, LONGEST_HEADER))
        return ts_fail(error, "its .npy header is truncated, or longer than %d bytes", LONGEST_HEADER);

    char dictionary[LONGEST_HEADER];
    memcpy(dictionary, start + before, (size_t)length);
    dictionary[length] = '\0';
    if (parse_type(&npy->type, value_of(dictionary, "descr"), error))
        return TS_FAILED;
    const char *order = value_of(dictionary, "fortran_order");
    const bool fortran = strncmp(order, "True", 4) == 0;
    if ((!fortran && strncmp(order, "False", 5) != 0) || !parse_shape(npy, value_of(dictionary, "shape")))
        return ts_fail(error, "the order or shape in its .npy header is damaged");
    npy->column_major = fortran && npy->count > 0 && axes_longer_than_one(npy) > 1;
    return TS_OK;
}

bool ts_is_npy(const char *file)
{
    char start[MAGIC_BYTES];
    return ts_has_extension(file, ".npy") ||
           (ts_input_peek(file, start, MAGIC_BYTES) == MAGIC_BYTES && memcmp(start, MAGIC, MAGIC_BYTES) == 0);
}

ts_status ts_npy_open(ts_npy *npy, ts_array *array, ts_inputs *inputs, const char *file, ts_error *error)
{
    char start[LONGEST_HEADER];
    if (ts_inputs_add(inputs, file, error))
        return TS_FAILED;
    if (ts_npy_parse(npy, start, ts_input_peek(file, start, sizeof start), error))
        return ts_error_at(error, "%s", file);
    return ts_array_open_raw(array, inputs, file, npy->offset, npy->type, npy->rank, npy->shape, error);
}

/* Gathers column-major elements into row-major order. */
static void transpose(const ts_npy *npy, const char *from, char *to, int64_t width)
{
    int64_t stride[TS_MAX_RANK] = {0}, index[TS_MAX_RANK] = {0}, source = 0;
    for (int axis = 0; axis < npy->rank; axis++)
        stride[axis] = ts_size_product(npy->shape, axis);
    for (int64_t i = 0; i < npy->count; i++) {
        memcpy(to + i * width, from + source * width, (size_t)width);
        for (int axis = npy->rank - 1; axis >= 0; axis--) {
            source += stride[axis];
            if (++index[axis] < npy->shape[axis])
                break;
            source -= stride[axis] * npy->shape[axis];
            index[axis] = 0;
        }
    }
}

ts_status ts_npy_load(const ts_npy *npy, const ts_array *array, ts_type type, ts_buffer *to, ts_error *error)
{
    if (!npy->column_major)
        return ts_array_load(array, type, to, error);
    ts_buffer columns = {0};
    const bool failed =
        ts_array_load(array, type, &columns, error) || ts_buffer_resize(to, npy->count, type.width, error);
    if (!failed)
        transpose(npy, columns.data, to->data, type.width);
    ts_buffer_free(&columns);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_npy_write_header(ts_atomic_file *atomic, ts_type type, int rank, const int64_t *shape, ts_error *error)
{
    enum { BEFORE = 10, ALIGNMENT = 64 };
    char header[1024];
    int used = BEFORE;
    used += sprintf(header + used, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
                    type.swapped ? OTHER_ORDER : OWN_ORDER, KIND_LETTERS[type.kind], type.width);
    for (int axis = 0; axis < rank; axis++)
        used += sprintf(header + used, "%" PRId64 ",", shape[axis]);
    used += sprintf(header + used, ")}");
    used += sprintf(header + used, "%*s\n", ALIGNMENT - 1 - used % ALIGNMENT, "");

    const uint8_t version_and_length[] = {1, 0, (uint8_t)(used - BEFORE), (uint8_t)((used - BEFORE) >> 8)};
    memcpy(header, MAGIC, MAGIC_BYTES);
    memcpy(header + MAGIC_BYTES, version_and_length, sizeof version_and_length);
    return ts_atomic_file_write(atomic, header, used, error);
}
