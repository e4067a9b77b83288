/* Turning drawn nodes into their ids, for a tree whose ids are not consecutive. */
#pragma once

#include "core/sample/plan.h"

/* Writes `rows` rows of ids, of `id_width` bytes each. A number is a node's index + 1, or 0 for padding. `out` may be
 * `numbers` if the widths agree. The more rows at once, the fewer misses for each. */
void ts_look_up_ids(const ts_sampler *sampler, const uint32_t *numbers, int64_t rows, void *out, int id_width);
