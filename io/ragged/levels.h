/* What ragged.c needs of nesting.c, which follows bounds from one level of a ragged tensor to the next. */
#pragma once

#include "io/ragged/ragged.h"

/* Checks that each of a level's absolute offsets is one of the next level's, and readies the two for descending. The
 * levels below must be ready. */
ts_status ts_nest_absolute(ts_ragged *ragged, int level, ts_error *error);

/* Checks that `absolute`, a second copy of a level, says the same as the one that is read. */
ts_status ts_compare_absolute(const ts_ragged *ragged, int level, const ts_array *absolute, ts_error *error);
