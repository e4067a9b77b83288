/* What is known of the items that a tree is built of. */
#pragma once

#include "core/algo/names.h"
#include "core/tree/shape.h"

/* Starts zeroed. Each buffer has a row for every item, or no data. */
typedef struct {
    char name[TS_MAX_NAME]; /* where it came from, for messages */
    int64_t items, dim;
    ts_buffer ids;        /* int64; without them an item is its row */
    ts_buffer categories; /* int64 */
    ts_buffer counts;     /* float64; without them each item counts once */
    ts_buffer vectors;    /* float32 [items, dim] */

    /* Of ids that were read from text. */
    ts_names names; /* if they are not whole numbers; `ids` then holds numbers of this table's own */
    bool from_text, quoted;
} ts_item_table;

void ts_item_table_free(ts_item_table *table);

static inline int64_t ts_item_table_id(const ts_item_table *table, int64_t row)
{
    return table->ids.data ? ((const int64_t *)table->ids.data)[row] : row;
}

/* Refuses an empty table, an id that repeats, a negative count, NaN and infinity. */
ts_status ts_item_table_check(const ts_item_table *table, ts_error *error);

/* Gives each item the count of the same id in `source`, or 0. Refuses a source that has none of them. */
ts_status ts_item_table_take_counts(ts_item_table *table, const ts_item_table *source, ts_error *error);

/* Gives each item the vector of the same id in `source`, which must have them all. */
ts_status ts_item_table_take_vectors(ts_item_table *table, const ts_item_table *source, ts_error *error);
