/* Cutting merges of sorted lists exactly, where the lists lie on many ranks and only counts pass between them. */
#pragma once

#include "core/base/reduce.h"
#include "core/base/type.h"

enum { TS_MERGES_AT_ONCE = 512 };

/* `lists` is [merges, runs]: this rank's rising lists of int64 times. Shortens them so that all ranks together hold
 * just the first `wanted[m]` of merge m, which has as many. Ties go to the earlier rank, and there to the earlier list.
 * Collective, with the same `wanted` on every rank. */
void ts_keep_earliest(ts_integers *lists, int merges, int64_t runs, const int64_t *wanted, ts_reducer ranks);
