/* Drawing a layer's nodes in proportion to their weights, without repeats. Weights become whole numbers first, so
 * every sum is exact and every processor draws the same nodes. */
#pragma once

#include "core/sample/random_stream.h"

/* A layer's nodes lie side by side on a line, each as long as its weight. A draw picks a point on the line that is
 * left when the taken nodes are cut out, and moves it back to the whole line. */
typedef struct {
    const uint64_t *starts; /* where each node begins, and then TS_WINDOW times where the last ends */
    const uint32_t *guides; /* for each bucket of 2^shift points, the node that holds its first point */
    int shift;
} ts_distribution;

enum { TS_WINDOW = 8 };             /* starts that a kernel compares at once */
enum { TS_CACHED_NODES = 1 << 14 }; /* a layer of up to this many needs no prefetching */

/* Packs the running sums of a tree's weights into a buffer without pointers. */
ts_status ts_weighted_pack(ts_buffer *cumulative, const ts_tree *tree, ts_error *error);

ts_distribution ts_distribution_of(const ts_buffer *cumulative, const ts_tree *tree, uint32_t layer);

/* The node that holds a point of the whole line. */
uint32_t ts_place_at(ts_distribution cdf, uint64_t point);

/* How many of a layer's nodes have a weight above 0. */
int64_t ts_weighted_candidates(const ts_tree *tree, int layer);

/* How many uint32 of working space, aligned for uint64, that many draws need. */
int64_t ts_weighted_space(uint32_t draws);

/* Writes the places of one entry's negatives in a layer, keeping the taken nodes in a search tree. */
void ts_weighted_draw(const ts_sampler *sampler, const ts_sampled_layer *layer, uint32_t positive,
                      ts_word_stream *words, uint32_t *places, void *space);
