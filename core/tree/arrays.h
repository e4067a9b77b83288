/* The unchecked input of ts_tree_pack. */
#pragma once

#include "core/base/type.h"

enum { TS_MAX_LAYERS = 255, TS_FETCHED_IDS = 1 << 21 };

/* Reads rows of `travel` as node ids of its width. Called from many threads at once. */
typedef ts_status ts_travel_reader(const void *context, ts_span rows, void *ids, ts_error *error);

/* Brings at most TS_FETCHED_IDS into memory, where they stay until the next call. Called from one thread, for spans in
 * rising order, and perhaps from the first again. */
typedef ts_status ts_travel_fetcher(const void *context, ts_span rows, const void **ids, ts_error *error);

/* A tree as files hold it. Everything is borrowed; what is optional may be NULL. */
typedef struct {
    int64_t layers, items;
    const int64_t *layer_offset; /* layers + 1 */
    ts_integers layer;           /* the node ids below the root, layer after layer */

    /* Each item's node id in each layer, or 0: in memory, unless one of the two functions is set. */
    ts_integers travel;
    ts_travel_reader *read_travel;
    ts_travel_fetcher *fetch_travel;
    const void *context;

    const int64_t *item_ids; /* optional: one an item */
    int64_t root_id;
    int64_t branch; /* 0 if unknown */

    /* Optional, each with the root first and then in the order of `layer`. */
    const double *weights;
    const int64_t *codes;
    const float *embeddings;
    int64_t dim;

    int64_t whole_bytes; /* as for ts_path_table_plan; 0 for what a large cache holds */

    /* Optional: where the arrays came from, for messages. */
    const char *layer_name, *offset_name, *travel_name, *item_ids_name, *weights_name;
} ts_tree_arrays;
