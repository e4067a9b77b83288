/* Training batches straight from users' sequences. Examples are numbered as `windows` writes them, and each is drawn
 * for at that position, so a batch holds the rows that `windows`, `tree map` and `sample` would store. Nothing is kept
 * for each example: an epoch's order is computed. */
#pragma once

#include "core/algo/offsets.h"
#include "core/events/windows.h"
#include "core/sample/sampler.h"

typedef struct {
    ts_offsets users;        /* from 0 to items.count */
    const int64_t *user_ids; /* NULL if a user is its row */
    ts_integers items;
    ts_window_rule rule;
    int64_t batch_size; /* of one rank */
    int64_t rank, ranks;
    bool shuffle, ancestors;
} ts_loader_spec;

/* Starts zeroed, and borrows what its spec and sampler do. */
typedef struct {
    ts_loader_spec spec;
    ts_sampler sampler;
    int64_t examples, steps;
    ts_buffer mapped;        /* for each event its leaf's id or, under `ancestors`, its int32 row of the tree */
    ts_buffer leaves;        /* under `ancestors`, the leaf's id for each row */
    ts_buffer owners, marks; /* the users that have examples, and which examples are a user's first */
} ts_loader;

/* Refuses an item that the tree lacks, and fewer examples than ranks. The sampler's epoch is not used. */
ts_status ts_loader_init(ts_loader *loader, const ts_loader_spec *spec, const ts_sampler *sampler, ts_error *error);

void ts_loader_free(ts_loader *loader);

/* This rank's share of a step, as places in the epoch's order; never empty. A step is batch_size * ranks places. The
 * last takes from the one before it what it needs to reach every rank or, with a batch size of 1, joins that one. */
ts_span ts_loader_share(const ts_loader *loader, int64_t step);

/* Arrays with a row for each example. Node ids have the tree's width. */
typedef struct {
    int64_t *example, *user, *target;
    void *history;   /* [rule.history], padded on the left with 0 */
    void *nodes;     /* [sampler.width] */
    void *ancestors; /* [layers, rule.history], under `ancestors` */
} ts_loaded;

/* Writes the examples at some places of an epoch's order, and nothing past them. Threads may share a loader. */
ts_status ts_loader_fill(const ts_loader *loader, uint32_t epoch, ts_span places, const ts_loaded *out,
                         ts_error *error);
