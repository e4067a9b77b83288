/* An array in a temporary file. It is read and closed like any other, and the file goes when it is closed. */
#pragma once

#include "io/array/array.h"

/* Makes one without elements. `name` is that of the input whose data it will hold. */
ts_status ts_scratch_array_create(ts_array *array, ts_inputs *inputs, const char *name, ts_type type, ts_error *error);

/* Writes elements at any position, whatever the shape. Many threads may call it at once. */
ts_status ts_scratch_array_write(const ts_array *array, ts_span span, const void *from, ts_error *error);

/* Says which elements there are to read. */
void ts_scratch_array_reshape(ts_array *array, int rank, const int64_t *shape);

/* Replaces an open array of numbers with an uncompressed copy, in which a read at any position is cheap. */
ts_status ts_array_move_to_scratch(ts_array *array, ts_error *error);
