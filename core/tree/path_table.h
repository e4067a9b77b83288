/* How a tree holds its items' paths, as places within layers.
 *
 * Whole paths would spend most of a large tree's memory on repeating its upper nodes. So the layers are *cut* in two.
 * An item has only the lower part of its path, half a cache line, and each node in the first layer of that part has the
 * upper, in a table small enough to stay in the cache. Single parents would take less memory still, but a cache miss
 * for each layer in turn. A small tree, or one whose paths disagree above the cut, has its cut at 0. */
#pragma once

#include "core/base/memory.h"

enum { TS_PADDING = -1, TS_LOWER_LAYERS = 8, TS_LEAST_CUT = 4 };

/* TS_SLACK bytes after either array may be read. */
typedef struct {
    int layers, cut; /* the cut is 0, or leaves TS_LOWER_LAYERS below it and at least TS_LEAST_CUT above */
    int64_t items, upper_rows;
    const int32_t *lower; /* [items, layers - cut] */
    const int32_t *upper; /* [upper_rows, cut], with one more row before them for TS_PADDING */
} ts_path_table;

/* A table without its arrays, which is not cut if whole paths take no more than `whole_bytes`. */
ts_path_table ts_path_table_plan(int64_t items, int layers, const int64_t *layer_offset, int64_t whole_bytes);

int64_t ts_path_table_bytes(const ts_path_table *table);

/* Gives a table its arrays, in a block of that size that starts on a cache line. */
void ts_path_table_attach(ts_path_table *table, const void *block);

/* After the table has been cleared, any threads may store rows of whole paths. False if two disagree above the cut. */
void ts_path_table_clear(const ts_path_table *table);
bool ts_path_table_store(const ts_path_table *table, ts_span rows, const int32_t *paths);

typedef struct {
    const int32_t *upper, *lower;
    int cut;
} ts_path;

static inline const int32_t *ts_lower_path(const ts_path_table *table, int64_t row)
{
    return table->lower + row * (table->layers - table->cut);
}

static inline const int32_t *ts_upper_path(const ts_path_table *table, const int32_t *lower)
{
    return table->upper + (int64_t)*lower * table->cut;
}

/* The place in a layer, or TS_PADDING. */
static inline int32_t ts_path_at(ts_path path, int layer)
{
    return layer < path.cut ? path.upper[layer] : path.lower[layer - path.cut];
}

static inline void ts_prefetch_places(const int32_t *places, int count)
{
    for (int i = 0; i < count - 1; i += TS_LINE / (int)sizeof *places)
        ts_prefetch(places + i);
    ts_prefetch(places + count - 1);
}

/* Asks for the lower part of a row's path. Once that has come, the second can ask for the upper part, if there is one.
 */
static inline void ts_prefetch_lower(const ts_path_table *table, int64_t row)
{
    ts_prefetch_places(ts_lower_path(table, row), table->layers - table->cut);
}

static inline void ts_prefetch_upper(const ts_path_table *table, int64_t row)
{
    if (table->cut)
        ts_prefetch_places(ts_upper_path(table, ts_lower_path(table, row)), table->cut);
}
