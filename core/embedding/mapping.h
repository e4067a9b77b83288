/* The mapping of a pruned table: each original row's stored row, or TS_PRUNED. */
#pragma once

#include "core/embedding/table.h"

/* Checks that `count` entries of a mapping are TS_PRUNED or below `stored_rows`, and narrows them. Messages count
 * entries from `first`. */
ts_status ts_mapping_narrow(const int64_t *entries, int64_t count, int64_t first, int64_t stored_rows, int32_t *mapping,
                            ts_error *error);

/* Lists, as int32, the original row of each stored row. Refuses a mapping whose kept rows are not numbered 0, 1, 2, ...
 * in some order. */
ts_status ts_mapping_invert(const int32_t *mapping, int64_t count, ts_buffer *originals, ts_error *error);
