/* Deriving a seed from all the items of an input, whatever is selected. */
#pragma once

#include "app/jobs/input/items.h"

/* Reads the items once, on all threads. */
ts_status ts_derive_seed(const ts_items *items, const ts_run *run, uint64_t *seed, ts_error *error);
