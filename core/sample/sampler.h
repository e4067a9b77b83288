/* Layer-wise negative sampling. A row has, for each layer, the item's node and then distinct other nodes of that
 * layer. docs/sampling.md defines the random stream, which no release may change. */
#pragma once

#include "core/sample/plan.h"

/* Slots of a row. A sampler needs 1..TS_MAX_SLOTS. */
int64_t ts_sampling_width(const ts_sampling *sampling, int layers);

void ts_sampler_init(ts_sampler *sampler, const ts_sampling *sampling, const ts_tree *tree, const ts_buffer *cumulative,
                     ts_isa isa);

/* Writes each slot's layer, counted from 1, and whether it holds the positive. */
void ts_sampler_columns(const ts_sampler *sampler, int32_t *layers, uint8_t *labels);

/* Writes a row for each entry, and nothing past the last. Threads may share a sampler, each with its own `scratch`. */
ts_status ts_sample_rows(const ts_sampler *sampler, ts_positives positives, const ts_samples *samples,
                         ts_buffer *scratch, ts_error *error);
