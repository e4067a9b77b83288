/* The checks that concern one object. Each reads in blocks, on all threads. */
#pragma once

#include "core/base/parallel.h"
#include "core/tree/tree.h"
#include "io/array/rows.h"

/* Checks the object at `node` and sets `kind` to its name, or to NULL if the node is no object. `tree` may be NULL. */
ts_status ts_verify_object(const ts_node *node, const ts_tree *tree, const char **kind, ts_error *error);

/* Offsets, coordinates inside the shape, and the order that `coalesced` claims. */
ts_status ts_verify_tensor(const ts_node *node, ts_error *error);

/* Every level of a ragged tensor or bags. */
ts_status ts_verify_ragged(const ts_node *node, ts_error *error);

/* Every level that was carried to an output whose rows are in the dataset `rows`, if it has any. */
ts_status ts_verify_carried_levels(const ts_node *node, const char *rows, ts_error *error);

/* Levels, each user's events in time order, and every item among `item_ids`. */
ts_status ts_verify_events(const ts_node *node, ts_error *error);

/* A history, and a target, user and truth for each of its sequences. */
ts_status ts_verify_examples(const ts_node *node, ts_error *error);

/* The shapes of samples and every rule of their rows; without a tree, the rules that need none. */
ts_status ts_verify_samples(const ts_node *node, const ts_tree *tree, ts_error *error);

/* Elements to look at in one go: few enough to stay in the cache, unless that would inflate each chunk many times. */
static inline int64_t ts_verify_block(int64_t chunk_bytes, ts_type type)
{
    return ts_clamp(4 * chunk_bytes / type.width, 1 << 15, 1 << 21);
}

/* Fills `to` with a span of an array's elements as int64. Any thread. */
static inline ts_status ts_verify_read(const ts_array *array, ts_span span, ts_buffer *to, ts_error *error)
{
    if (ts_buffer_resize(to, span.count, sizeof(int64_t), error))
        return TS_FAILED;
    return ts_array_read(array, span, TS_INT64, to->data, error);
}

/* How many rows hold about `block` entries. */
static inline int64_t ts_verify_rows(const ts_rows *rows, int64_t block)
{
    return ts_divide_up(block, 1 + rows->entries / ts_max(rows->count, 1));
}

/* Fills `to` with the checked offsets of a span of rows. Any thread. */
static inline ts_status ts_verify_offsets(const ts_rows *rows, ts_span span, ts_buffer *to, ts_error *error)
{
    if (ts_buffer_resize(to, span.count + 1, sizeof(int64_t), error))
        return TS_FAILED;
    return ts_rows_offsets(rows, span, to->data, error);
}
