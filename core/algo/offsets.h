/* Offsets: n + 1 numbers that cut entries into n rows. They serve CSR rows, LoD levels and bags. */
#pragma once

#include "core/base/error.h"
#include "core/base/sizes.h"

/* A borrowed view in which at[0..rows] never decreases. Row i holds entries at[i] .. at[i + 1] - 1. */
typedef struct {
    const int64_t *at;
    int64_t rows;
} ts_offsets;

/* Checks that `count` offsets never decrease and stay in 0..entries. Messages call at[0] offset number `first`. */
ts_status ts_offsets_check(const int64_t *at, int64_t count, int64_t first, int64_t entries, ts_error *error);

/* The row that holds `entry`, which is in at[0] .. at[rows] - 1. */
int64_t ts_offsets_find(ts_offsets offsets, int64_t entry);
