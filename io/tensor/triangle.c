#include "io/tensor/triangle.h"

#include "core/base/parallel.h"
#include "io/array/read.h"
#include "io/array/scratch_array.h"

#include <inttypes.h>
#include <string.h>

enum { ENTRIES_AT_ONCE = 1 << 15 };

#define BAND_BYTES (8 * TS_MIB)

static ts_status mirror_values(const ts_array *array, void *values, int64_t count, ts_symmetry symmetry,
                               ts_error *error)
{
    const int parts = array->type.width / 8;
    int64_t *whole = values;
    double *real = values;
    for (int64_t i = 0; i < count * parts && symmetry != TS_SYMMETRIC; i++) {
        if (symmetry == TS_HERMITIAN && i % parts == 0)
            continue;
        if (array->type.kind != TS_SIGNED)
            real[i] = -real[i];
        else if (__builtin_sub_overflow(0, whole[i], whole + i))
            return ts_fail(error, "%s: has the value -2^63, whose negative does not fit in int64", array->name);
    }
    return TS_OK;
}

typedef struct {
    ts_array *array[3]; /* rows, columns and any values */
    int arrays;
    ts_buffer block[3];
    int64_t side[2]; /* an entry below the diagonal and one above it, counted from 1 */
    int64_t total;
} mirror;

static ts_status mirror_block(mirror *self, ts_span span, ts_symmetry symmetry, ts_error *error)
{
    for (int i = 0; i < self->arrays; i++)
        if (ts_buffer_resize(self->block + i, span.count, self->array[i]->type.width, error) ||
            ts_array_read(self->array[i], span, self->array[i]->type, self->block[i].data, error))
            return TS_FAILED;
    const int width = self->array[0]->type.width;
    const int parts = self->arrays > 2 ? self->array[2]->type.width / 8 : 0;
    char *values = self->block[2].data;
    int64_t kept = 0;
    for (int64_t i = 0; i < span.count; i++) {
        const int64_t row = ts_integers_at((ts_integers){self->block[0].data, span.count, width}, i);
        const int64_t column = ts_integers_at((ts_integers){self->block[1].data, span.count, width}, i);
        if (row == column)
            continue;
        self->side[row < column] = span.first + i + 1;
        ts_integers_set(self->block[0].data, width, kept, column);
        ts_integers_set(self->block[1].data, width, kept, row);
        for (int part = 0; part < parts; part++)
            memmove(values + (kept * parts + part) * 8, values + (i * parts + part) * 8, 8);
        kept++;
    }
    if (self->side[0] && self->side[1])
        return ts_fail(error,
                       "%s: declares a symmetry, and so stores one triangle, but entry %" PRId64
                       " lies below the diagonal and entry %" PRId64 " above it; if it is whole, declare it 'general'",
                       self->array[0]->name, self->side[0], self->side[1]);
    if (parts > 0 && mirror_values(self->array[2], values, kept, symmetry, error))
        return TS_FAILED;
    for (int i = 0; i < self->arrays; i++)
        if (ts_scratch_array_write(self->array[i], (ts_span){self->total, kept}, self->block[i].data, error))
            return TS_FAILED;
    self->total += kept;
    return TS_OK;
}

ts_status ts_triangle_mirror(ts_array index[2], ts_array *values, ts_symmetry symmetry, ts_error *error)
{
    const int64_t stored = index->count;
    mirror self = {{index, index + 1, values}, values->storage ? 3 : 2, .total = stored};
    ts_status status = TS_OK;
    for (int64_t first = 0; first < stored && status == TS_OK; first += ENTRIES_AT_ONCE)
        status = mirror_block(&self, (ts_span){first, ts_min(ENTRIES_AT_ONCE, stored - first)}, symmetry, error);
    for (int i = 0; i < self.arrays; i++) {
        ts_scratch_array_reshape(self.array[i], 1, &self.total);
        ts_buffer_free(self.block + i);
    }
    return status;
}

int64_t ts_triangle_size(int64_t side, ts_symmetry symmetry)
{
    const int64_t doubled = ts_size_multiply(side, ts_size_add(side, symmetry == TS_SKEW_SYMMETRIC ? -1 : 1));
    return doubled == INT64_MAX ? doubled : doubled / 2;
}

typedef struct {
    const ts_array *triangle;
    ts_array whole;
    int64_t side;
    ts_symmetry symmetry;
} dense_fill;

/* Reads the stored part of a column from `row` to just before `end`. */
static ts_status read_column(const dense_fill *self, int64_t column, int64_t row, int64_t end, void *to,
                             ts_error *error)
{
    const int64_t column_end = self->triangle->count - ts_triangle_size(self->side - column - 1, self->symmetry);
    const ts_span span = {column_end - (self->side - row), end - row};
    return ts_array_read(self->triangle, span, self->triangle->type, to, error);
}

typedef struct {
    ts_buffer rows, column;
} band_buffers;

static ts_status fill_band(void *context, ts_span band, void *buffers, ts_error *error)
{
    const dense_fill *self = context;
    band_buffers *work = buffers;
    const int64_t side = self->side, width = self->whole.type.width, end = band.first + band.count;
    if (ts_buffer_resize(&work->rows, band.count * side, width, error) ||
        ts_buffer_resize(&work->column, band.count, width, error))
        return TS_FAILED;
    char *rows = memset(work->rows.data, 0, (size_t)work->rows.size);
    for (int64_t column = 0; column < end; column++) {
        const int64_t top = ts_max(band.first, column + (self->symmetry == TS_SKEW_SYMMETRIC));
        if (read_column(self, column, top, end, work->column.data, error))
            return TS_FAILED;
        for (int64_t row = top; row < end; row++)
            memcpy(rows + ((row - band.first) * side + column) * width, (char *)work->column.data + (row - top) * width,
                   (size_t)width);
    }
    for (int64_t row = band.first; row < end; row++) {
        char *upper = rows + ((row - band.first) * side + row + 1) * width;
        if (read_column(self, row, row + 1, side, upper, error) ||
            mirror_values(self->triangle, upper, side - row - 1, self->symmetry, error))
            return TS_FAILED;
    }
    return ts_scratch_array_write(&self->whole, (ts_span){band.first * side, band.count * side}, rows, error);
}

ts_status ts_triangle_fill_dense(ts_array *values, int64_t side, ts_symmetry symmetry, ts_error *error)
{
    dense_fill self = {values, .side = side, .symmetry = symmetry};
    const int64_t band = ts_max(1, BAND_BYTES / ts_max(1, side * values->type.width));
    const bool failed = ts_scratch_array_create(&self.whole, values->inputs, values->name, values->type, error) ||
                        ts_parallel_try(side, band, fill_band, &self, error);
    ts_scratch_array_reshape(&self.whole, 2, (int64_t[]){side, side});
    ts_array_close(values);
    *values = self.whole;
    return failed ? TS_FAILED : TS_OK;
}
