/* Bringing a group's paths into vectors, one for each layer. Private to lanes.h, which says what the vectors are. */
#pragma once

#include "core/sample/kernel.h"

#include <string.h>

/* Where a square of LANES begins, among `count` columns: the last overlaps the one before. Only in a row of fewer does
 * a square pass the end. */
static inline int64_t square_at(int64_t column, int64_t count)
{
    return ts_max(0, ts_min(column, count - LANES));
}

/* Turns a path in each lane into a vector for each layer, and perhaps some more. */
TS_SPECIALISED void transpose_paths(const int32_t *const *paths, int layers, lanes *to)
{
    for (int next = 0; next < layers; next += LANES) {
        const int64_t layer = square_at(next, layers);
        lanes square[LANES];
        for (int lane = 0; lane < LANES; lane++)
            memcpy(&square[lane], paths[lane] + layer, sizeof(lanes));
        transpose(square, to + layer);
    }
}

static void load_paths(const ts_path_table *table, const int32_t *rows, lanes *to)
{
    const int32_t *lower[LANES], *upper[LANES];
    for (int lane = 0; lane < LANES; lane++)
        lower[lane] = ts_lower_path(table, rows[lane]);
    if (table->cut) {
        for (int lane = 0; lane < LANES; lane++)
            upper[lane] = ts_upper_path(table, lower[lane]);
        transpose_paths(upper, table->cut, to);
    }
    if (table->cut == 0 || (int)LANES <= TS_LOWER_LAYERS) {
        transpose_paths(lower, table->layers - table->cut, to + table->cut);
        return;
    }
    /* A vector from the second half of a cache line would reach into another, so each is the whole line. */
    lanes odd, line[LANES];
    memcpy(&odd, rows, sizeof odd);
    odd = -(odd & 1);
    for (int lane = 0; lane < LANES; lane++)
        lower[lane] = table->lower + (int64_t)(rows[lane] & ~1) * TS_LOWER_LAYERS;
    transpose_paths(lower, LANES, line);
    for (int i = 0; i < LANES / 2; i++)
        to[table->cut + i] = (line[i] & ~odd) | (line[LANES / 2 + i] & odd);
}

/* Asked for together, paths wait for their page translations side by side. Ignores entries past the last. */
static inline void ts_prefetch_paths(const ts_tree *tree, const ts_sample_chunk *chunk, int64_t first, int64_t count)
{
    const ts_path_table paths = tree->paths;
    const ts_positives lower = paths.cut ? chunk->later : chunk->next;
    for (int64_t i = first; i < ts_min(first + count, lower.count); i++)
        ts_prefetch_lower(&paths, lower.rows[i]);
    for (int64_t i = first; paths.cut && i < ts_min(first + count, chunk->next.count); i++)
        ts_prefetch_upper(&paths, chunk->next.rows[i]);
}
