/* What an instruction set gives the sampler. */
#pragma once

#include "core/sample/labels.h"
#include "core/sample/weighted.h"

enum { TS_TILE = 256 /* most slots of a layer that is drawn in lanes */, TS_PICKS_AT_ONCE = 32 };

/* Weighted draws take a few groups of entries at a time. Their space has a path for each group and layer of the chunk,
 * and for each of those few groups, two more cuts than a layer has negatives. */
enum { TS_WEIGHTED_GROUP = 32, TS_WEIGHTED_GROUPS = 4 };
enum { TS_WEIGHTED_PATH_BYTES = 4 * TS_WEIGHTED_GROUP, TS_WEIGHTED_CUT_BYTES = 20 * TS_WEIGHTED_GROUP };

/* A chunk is rows that are drawn together, and the memory traffic that can hide behind their arithmetic. */
typedef struct {
    ts_positives entries;
    uint32_t *out;          /* a slot gets its layer's base plus a place, or 0 */
    int64_t remaining;      /* entries from its first on, whose rows follow its own and may be prefetched */
    ts_label_writer writer; /* of its labels and mask */
} ts_sample_chunk;

typedef struct {
    /* Fills the layers that are drawn in lanes; meanwhile prefetches paths, and advances `writer`. Returns
     * whether a path had padding in those layers. */
    bool (*draw)(const ts_sampler *sampler, ts_sample_chunk *chunk);

    /* The same for weighted draws, but it leaves `writer` alone. `space` starts on a cache line. */
    bool (*draw_weighted)(const ts_sampler *sampler, const ts_sample_chunk *chunk, void *space);

    /* Writes the position that each step of one entry's shuffle picks, and undefined values up to a multiple of
     * TS_PICKS_AT_ONCE. */
    void (*picks)(const ts_sampling *sampling, const ts_sampled_layer *layer, int64_t position, uint32_t *picks);

    /* Walking back grows with the square of the negatives. From this many, the other methods are cheaper. */
    uint32_t check_from, one_by_one_from;
} ts_sample_kernel;

extern const ts_sample_kernel ts_sample_portable, ts_sample_avx2, ts_sample_avx512;
