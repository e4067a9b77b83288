/* How a tree holds its items' paths, as places within layers.
 *
 * Whole paths would spend most of a large tree's memory on repeating its upper nodes, and single parents would cost a
 * cache miss for each layer in turn. So parents are held four generations at a time. An item has a row with the last
 * four nodes of its path. The highest of them is the row's *link*: it has a row in the next table, with the four above
 * it. The last table is small enough for the cache, and has all the layers that are left. In a small tree, or in one
 * whose paths disagree about a parent, it is also the first. */
#pragma once

#include "core/base/memory.h"

enum { TS_PADDING = -1, TS_GENERATIONS = 4, TS_MAX_LINKS = 4 };

/* Each holds all paths that the one before it does. */
typedef enum {
    TS_PATHS_EVEN,
    TS_PATHS_UNEVEN, /* one that ends above a link has -2 minus its leaf's index there, and tables have such rows */
    TS_PATHS_WHOLE
} ts_path_form;

/* TS_SLACK bytes after any table may be read. */
typedef struct {
    int layers, links; /* there is one table more than links */
    ts_path_form form;
    int64_t rows_before[TS_MAX_LINKS + 1], rows[TS_MAX_LINKS + 1]; /* before row 0, and from it on */
    const int32_t *table[TS_MAX_LINKS + 1];
} ts_path_table;

/* Plans the tables, with no links if whole paths take no more than `whole_bytes`. */
ts_path_table ts_path_table_plan(int64_t items, int layers, const int64_t *layer_offset, ts_path_form form,
                                 int64_t whole_bytes);

int64_t ts_path_table_bytes(const ts_path_table *paths);

/* Lays the tables out in a block of that size, which starts on a cache line. */
void ts_path_table_attach(ts_path_table *paths, const void *block);

/* After the tables have been cleared, any threads may store rows of whole paths, which that uses up. Returns the form
 * that they need: the tables' own or, if they could not be stored, a later one. */
void ts_path_table_clear(const ts_path_table *paths);
ts_path_form ts_path_table_store(const ts_path_table *paths, const int64_t *layer_offset, ts_span rows,
                                 int32_t *places);

/* The layers that a table holds. */
static inline ts_span ts_table_layers(const ts_path_table *paths, int table)
{
    const int end = paths->layers - table * TS_GENERATIONS;
    return table == paths->links ? (ts_span){0, end} : (ts_span){end - TS_GENERATIONS, TS_GENERATIONS};
}

static inline const int32_t *ts_table_row(const ts_path_table *paths, int table, int64_t row)
{
    return paths->table[table] + row * ts_table_layers(paths, table).count;
}

/* The row of a table that an item's path goes through. Any negative value in it is padding. */
static inline const int32_t *ts_path_row(const ts_path_table *paths, int table, int64_t item_row)
{
    for (int below = 0; below < table; below++)
        item_row = paths->table[below][item_row * TS_GENERATIONS];
    return ts_table_row(paths, table, item_row);
}

/* One item's rows. */
typedef struct {
    int layers, links;
    const int32_t *row[TS_MAX_LINKS + 1];
} ts_path;

static inline ts_path ts_path_of(const ts_path_table *paths, int64_t item_row)
{
    ts_path path = {paths->layers, paths->links, {ts_table_row(paths, 0, item_row)}};
    for (int table = 1; table <= paths->links; table++)
        path.row[table] = ts_table_row(paths, table, *path.row[table - 1]);
    return path;
}

static inline int ts_table_of_layer(int layers, int links, int layer)
{
    return (int)ts_min((unsigned)(layers - 1 - layer) / TS_GENERATIONS, links);
}

static inline int32_t ts_place_in_row(const int32_t *row, int layers, int links, int table, int layer)
{
    const int32_t place = row[table == links ? layer : layer - layers + (table + 1) * TS_GENERATIONS];
    return place < TS_PADDING ? TS_PADDING : place;
}

/* The place in a layer, or TS_PADDING. */
static inline int32_t ts_path_at(const ts_path *path, int layer)
{
    const int table = ts_table_of_layer(path->layers, path->links, layer);
    return ts_place_in_row(path->row[table], path->layers, path->links, table, layer);
}

/* The same, following no more links than it must. */
static inline int32_t ts_path_table_at(const ts_path_table *paths, int64_t item_row, int layer)
{
    const int table = ts_table_of_layer(paths->layers, paths->links, layer);
    return ts_place_in_row(ts_path_row(paths, table, item_row), paths->layers, paths->links, table, layer);
}

static inline void ts_prefetch_places(const int32_t *places, int64_t count)
{
    if (count > TS_GENERATIONS)
        for (int64_t i = 0; i < count - 1; i += TS_LINE / (int)sizeof *places)
            ts_prefetch(places + i);
    ts_prefetch(places + count - 1);
}

/* Asks for an item's row of a table. Its rows of the tables before should have come by now. */
static inline void ts_prefetch_path(const ts_path_table *paths, int table, int64_t item_row)
{
    ts_prefetch_places(ts_path_row(paths, table, item_row), ts_table_layers(paths, table).count);
}

/* How many items early to ask for a row of `table`, on the way to the table `last`. */
static inline int64_t ts_path_lead(int table, int last)
{
    enum { ITEMS_PER_MISS = 32 };
    return (int64_t)(last + 1 - table) * ITEMS_PER_MISS;
}

/* A loop that reads the paths of `count` items calls this first, and then the next for each span of them. Rows that are
 * asked for together wait for their page translations side by side. */
static inline void ts_prefetch_first_paths(const ts_path_table *paths, const int32_t *rows, int64_t count)
{
    for (int table = 0; table <= paths->links; table++)
        for (int64_t i = 0; i < ts_min(ts_path_lead(table, paths->links), count); i++)
            ts_prefetch_path(paths, table, rows[i]);
}

static inline void ts_prefetch_paths_after(const ts_path_table *paths, const int32_t *rows, int64_t count, ts_span span)
{
    for (int table = 0; table <= paths->links; table++) {
        const int64_t first = span.first + ts_path_lead(table, paths->links);
        for (int64_t i = first; i < ts_min(first + span.count, count); i++)
            ts_prefetch_path(paths, table, rows[i]);
    }
}
