#include "core/tree/path_table.h"

#include <string.h>

enum { AHEAD = 32, QUAD = TS_LEAST_CUT, UNSET_BYTE = 0x80 };
#define UNSET ((int32_t)0x80808080)

typedef int32_t quad __attribute__((vector_size(QUAD * sizeof(int32_t)), aligned(sizeof(int32_t)), may_alias));

ts_path_table ts_path_table_plan(int64_t items, int layers, const int64_t *layer_offset, int64_t whole_bytes)
{
    const int cut = layers - TS_LOWER_LAYERS;
    const int64_t nodes = cut < TS_LEAST_CUT ? items : layer_offset[cut + 1] - layer_offset[cut];
    if (2 * nodes > items || items * layers * (int64_t)sizeof(int32_t) <= whole_bytes)
        return (ts_path_table){layers, .items = items};
    return (ts_path_table){layers, cut, items, nodes};
}

static int64_t upper_bytes(const ts_path_table *table)
{
    return (1 + table->upper_rows) * table->cut * (int64_t)sizeof(int32_t);
}

int64_t ts_path_table_bytes(const ts_path_table *table)
{
    return table->items * (table->layers - table->cut) * (int64_t)sizeof(int32_t) + upper_bytes(table);
}

void ts_path_table_attach(ts_path_table *table, const void *block)
{
    table->lower = block;
    table->upper = ts_lower_path(table, table->items) + table->cut;
}

void ts_path_table_clear(const ts_path_table *table)
{
    memset((int32_t *)table->upper - table->cut, UNSET_BYTE, (size_t)upper_bytes(table));
}

/* The usual case, quickly. A place is written only once, so one that is seen to be equal stays so. */
static inline bool holds_already(const int32_t *held, const int32_t *places, int count)
{
    quad differs = {0};
    for (int next = 0; next < count; next += QUAD) {
        const int64_t at = ts_min(next, count - QUAD);
        differs |= *(const volatile quad *)(held + at) ^ *(const quad *)(places + at);
    }
    return (differs[0] | differs[1] | differs[2] | differs[3]) == 0;
}

/* Writes the places that no thread has written yet, and says whether the others are the same. */
static bool claim(const int32_t *held, const int32_t *places, int count)
{
    for (int i = 0; i < count; i++) {
        const int32_t before = __sync_val_compare_and_swap((int32_t *)held + i, UNSET, places[i]);
        if (before != UNSET && before != places[i])
            return false;
    }
    return true;
}

bool ts_path_table_store(const ts_path_table *table, ts_span rows, const int32_t *paths)
{
    const int layers = table->layers, cut = table->cut;
    int32_t *lower = (int32_t *)ts_lower_path(table, rows.first);
    if (cut == 0) {
        memcpy(lower, paths, (size_t)(rows.count * layers) * sizeof *paths);
        return true;
    }
    for (int64_t i = 0; i < rows.count; i++) {
        const int32_t *path = paths + i * layers, *upper = ts_upper_path(table, path + cut);
        ts_prefetch_places(ts_upper_path(table, paths + ts_min(i + AHEAD, rows.count - 1) * layers + cut), cut);
        memcpy(lower + i * TS_LOWER_LAYERS, path + cut, TS_LOWER_LAYERS * sizeof *path);
        if (!holds_already(upper, path, cut) && !claim(upper, path, cut))
            return false;
    }
    return true;
}
