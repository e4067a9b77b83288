/* Drawing a layer's nodes in proportion to their weights, without repeats. Weights become whole numbers first, so
 * every sum is exact and every processor draws the same nodes. */
#pragma once

#include "core/sample/random_stream.h"

/* Packs the running sums of a tree's weights into a buffer without pointers. */
ts_status ts_weighted_pack(ts_buffer *cumulative, const ts_tree *tree, ts_error *error);

/* How many of a layer's nodes have a weight above 0. */
int64_t ts_weighted_candidates(const ts_tree *tree, int layer);

/* How many uint32 of working space, aligned for uint64, that many draws need. */
int64_t ts_weighted_space(uint32_t draws);

/* Writes the places of a layer's negatives. */
void ts_weighted_draw(const ts_sampler *sampler, const ts_sampled_layer *layer, uint32_t positive,
                      ts_word_stream *words, uint32_t *places, void *space);
