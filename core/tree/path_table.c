#include "core/tree/path_table.h"

#include <string.h>

enum { AHEAD = 32, QUAD = 4, UNSET_BYTE = 0x80 };
/* Below any link, since a table has at most half as many rows as there are items. */
#define UNSET ((int32_t)0x80808080)

typedef int32_t quad __attribute__((vector_size(QUAD * sizeof(int32_t)), aligned(sizeof(int32_t)), may_alias));

static int64_t row_bytes(const ts_path_table *paths, int table)
{
    return ts_table_layers(paths, table).count * (int64_t)sizeof(int32_t);
}

/* In whole cache lines. */
static int64_t table_bytes(const ts_path_table *paths, int table)
{
    return ts_divide_up((paths->rows_before[table] + paths->rows[table]) * row_bytes(paths, table), TS_LINE) * TS_LINE;
}

ts_path_table ts_path_table_plan(int64_t items, int layers, const int64_t *layer_offset, ts_path_form form,
                                 int64_t whole_bytes)
{
    enum { CACHE_RATIO = 32 }; /* of the last level of cache to a core's own */
    ts_path_table paths = {layers, .form = form, .rows = {items}};
    for (int64_t fits = whole_bytes; form != TS_PATHS_WHOLE && paths.links < TS_MAX_LINKS;
         fits = whole_bytes / CACHE_RATIO) {
        const int last = paths.links, link = layers - (last + 1) * TS_GENERATIONS;
        if (link < 1 || table_bytes(&paths, last) <= fits)
            break;
        const int64_t before = 1 + (form == TS_PATHS_UNEVEN ? layer_offset[link] : 0);
        const int64_t rows = layer_offset[link + 1] - layer_offset[link];
        if (2 * (before + rows) > paths.rows_before[last] + paths.rows[last])
            break;
        paths.rows_before[++paths.links] = before;
        paths.rows[paths.links] = rows;
    }
    return paths;
}

int64_t ts_path_table_bytes(const ts_path_table *paths)
{
    int64_t bytes = 0;
    for (int table = 0; table <= paths->links; table++)
        bytes += table_bytes(paths, table);
    return bytes;
}

void ts_path_table_attach(ts_path_table *paths, const void *block)
{
    const char *next = block;
    for (int table = 0; table <= paths->links; next += table_bytes(paths, table++))
        paths->table[table] = (const int32_t *)(next + paths->rows_before[table] * row_bytes(paths, table));
}

void ts_path_table_clear(const ts_path_table *paths)
{
    for (int table = 1; table <= paths->links; table++)
        memset((int32_t *)ts_table_row(paths, table, -paths->rows_before[table]), UNSET_BYTE,
               (size_t)table_bytes(paths, table));
}

/* The usual case, quickly. A place is written only once, so one that is seen to be equal stays so. */
static inline bool holds_already(const int32_t *held, const int32_t *places, int64_t count)
{
    if (count < QUAD)
        return __atomic_load_n(held, __ATOMIC_RELAXED) == *places &&
               __atomic_load_n(held + count / 2, __ATOMIC_RELAXED) == places[count / 2] &&
               __atomic_load_n(held + count - 1, __ATOMIC_RELAXED) == places[count - 1];
    quad differs = *(const volatile quad *)(held + count - QUAD) ^ *(const quad *)(places + count - QUAD);
    for (int64_t at = 0; at < count - QUAD; at += QUAD)
        differs |= *(const volatile quad *)(held + at) ^ *(const quad *)(places + at);
    uint64_t halves[2];
    memcpy(halves, &differs, sizeof halves);
    return (halves[0] | halves[1]) == 0;
}

/* Writes the places that no thread has written yet, and says whether the others are the same. */
static bool claim(const int32_t *held, const int32_t *places, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const int32_t before = __sync_val_compare_and_swap((int32_t *)held + i, UNSET, places[i]);
        if (before != UNSET && before != places[i])
            return false;
    }
    return true;
}

/* Gives the paths that end above a layer their links there. Returns whether there are any. */
static bool link_short_paths(int32_t *places, int64_t count, int layers, int64_t link, const int64_t *layer_offset)
{
    bool found = false;
    for (int32_t *path = places; path < places + count * layers; path += layers) {
        if (path[link] >= 0)
            continue;
        int64_t leaf = link - 1;
        while (leaf >= 0 && path[leaf] < 0)
            leaf--;
        if (leaf >= 0) {
            path[link] = (int32_t)(-2 - (layer_offset[leaf] + path[leaf]));
            found = true;
        }
    }
    return found;
}

/* False if a path disagrees with the row that its link leads to. */
TS_SPECIALISED bool store_linked(const ts_path_table *paths, int table, ts_span own, const int32_t *places,
                                 int64_t count)
{
    const int64_t layers = paths->layers, link = own.first + own.count;
    const int32_t *rows = paths->table[table];
    for (int64_t i = -AHEAD; i < count; i++) {
        if (i + AHEAD < count)
            ts_prefetch_places(rows + places[(i + AHEAD) * layers + link] * own.count, own.count);
        if (i < 0)
            continue;
        const int32_t *path = places + i * layers, *row = rows + path[link] * own.count;
        if (!holds_already(row, path + own.first, own.count) && !claim(row, path + own.first, own.count))
            return false;
    }
    return true;
}

ts_path_form ts_path_table_store(const ts_path_table *paths, const int64_t *layer_offset, ts_span rows, int32_t *places)
{
    const int layers = paths->layers;
    int32_t *own = (int32_t *)ts_table_row(paths, 0, rows.first);
    if (paths->links == 0) {
        memcpy(own, places, (size_t)(rows.count * layers) * sizeof *places);
        return paths->form;
    }
    for (int table = 0; table < paths->links; table++)
        if (link_short_paths(places, rows.count, layers, ts_table_layers(paths, table).first, layer_offset) &&
            paths->form == TS_PATHS_EVEN)
            return TS_PATHS_UNEVEN;
    for (int64_t i = 0; i < rows.count; i++)
        memcpy(own + i * TS_GENERATIONS, places + (i + 1) * layers - TS_GENERATIONS, TS_GENERATIONS * sizeof *places);
    bool agree = store_linked(paths, paths->links, ts_table_layers(paths, paths->links), places, rows.count);
    for (int table = 1; table < paths->links && agree; table++)
        agree = store_linked(paths, table, (ts_span){ts_table_layers(paths, table).first, TS_GENERATIONS}, places,
                             rows.count);
    return agree ? paths->form : TS_PATHS_WHOLE;
}
