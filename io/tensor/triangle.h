/* Completing a square matrix of which one triangle is stored. Its arrays are temporary ones, and its values are int64,
 * float64 or complex128. Private to io. */
#pragma once

#include "io/array/array.h"

typedef enum { TS_GENERAL, TS_SYMMETRIC, TS_SKEW_SYMMETRIC, TS_HERMITIAN } ts_symmetry;

/* Appends the mirror image of each entry that lies off the diagonal. `values` is closed if entries have none. */
ts_status ts_triangle_mirror(ts_array index[2], ts_array *values, ts_symmetry symmetry, ts_error *error);

/* How many values a dense lower triangle has. A skew-symmetric one leaves out the diagonal. */
int64_t ts_triangle_size(int64_t side, ts_symmetry symmetry);

/* Replaces such a triangle, stored column by column, with the whole matrix in row-major order. */
ts_status ts_triangle_fill_dense(ts_array *values, int64_t side, ts_symmetry symmetry, ts_error *error);
