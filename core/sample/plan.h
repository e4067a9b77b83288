/* What the sampler and its kernels share: what to draw, how each layer is drawn, and where the rows go. */
#pragma once

#include "core/base/isa.h"
#include "core/tree/tree.h"

enum { TS_MAX_SLOTS = 1 << 22 }; /* of a row */

/* What to draw. Holds no pointers. */
typedef struct {
    uint64_t seed;
    uint32_t epoch;
    int64_t first_position; /* added to every position; the sum is below 2^63 */
    bool positives;
    int first_layer;                  /* those above it have no slots */
    int64_t negatives[TS_MAX_LAYERS]; /* each below its layer's size, or its number of nodes with weight */
} ts_sampling;

/* How a layer is drawn. The choice never changes what is drawn. */
typedef enum {
    TS_WALK_BACK,   /* in vector lanes, following each pick back through the earlier swaps */
    TS_CHECK_AFTER, /* in lanes, as if no position were picked twice; a row where one was is drawn again */
    TS_SCAN_CUTS,   /* by weight, in lanes, moving each point past every node that was drawn before */
    TS_ONE_BY_ONE   /* entry by entry, in a table */
} ts_draw_method;

/* A layer that has slots. */
typedef struct {
    uint32_t layer, size, negatives;
    uint32_t column, slots; /* of a row: its first, and how many */
    uint32_t base; /* what a kernel adds to a place: it gives the node's id, or its index + 1 under `looks_up` */
    ts_draw_method method;
} ts_sampled_layer;

/* Borrows the tree and its cumulative weights. */
typedef struct {
    ts_sampling spec;
    ts_tree tree;
    const ts_buffer *cumulative; /* from ts_weighted_pack; NULL for uniform draws */
    ts_isa isa;
    bool looks_up; /* some layer's ids are not consecutive int32 */
    int64_t width; /* slots of a row */
    int layers;
    ts_sampled_layer layer[TS_MAX_LAYERS];
} ts_sampler;

/* Entries to draw for. Draws are keyed by position, so any cut into batches gives the same rows. */
typedef struct {
    int64_t count;
    const int32_t *rows;      /* of the tree */
    const int64_t *positions; /* in the whole input */
} ts_positives;

/* Arrays of [entries, width]. */
typedef struct {
    void *out, *labels, *mask; /* the last two may both be NULL */
    int id_width;              /* 4 or 8 bytes, and at least that of the tree's ids */
    int flag_width;            /* 1, 4 or 8 bytes */
} ts_samples;
