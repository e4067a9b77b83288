/* Giving an open COO tensor the order or the rows that a job needs. */
#pragma once

#include "io/tensor/tensor.h"

/* Puts the entries in row-major order, in temporary files, unless they are in it. Duplicates keep their order. */
ts_status ts_tensor_sort(ts_tensor *tensor, ts_error *error);

/* Makes a matrix CSR or CSC, as its `order` says. Refuses one whose entries are not in that order. */
ts_status ts_tensor_compress(ts_tensor *tensor, ts_error *error);
