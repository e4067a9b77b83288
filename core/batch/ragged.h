/* Writing the levels of a ragged tensor a batch at a time. */
#pragma once

#include "core/algo/offsets.h"
#include "core/batch/batch.h"

/* Makes a batch's part of a column of offsets from the lengths of its sequences: where each one ends, after the
 * leading 0 if the batch `leads` the column. The lengths are not negative, and their sum fits. */
ts_status ts_offsets_from_lengths(const int64_t *lengths, int64_t count, bool leads, ts_buffer *offsets,
                                  ts_rebase *rebase, ts_error *error);

/* The first of `entries` whose value is below the one before it in its row or, if `strict`, equal to it; -1 if none is.
 * `values` starts at entries.first, and the rows cover the entries. */
int64_t ts_find_unsorted(ts_offsets rows, ts_span entries, const int64_t *values, bool strict);
