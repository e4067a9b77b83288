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

/* The same for rows of four, which wider loads would reach past, into another cache line. */
static inline void transpose_quads(const int32_t *const *rows, lanes *to)
{
    _Static_assert(TS_GENERATIONS == 4, "a linked row is 128 bits");
    pairs from[4], even[2], odd[2];
    for (int i = 0; i < 4; i++)
        from[i] = (pairs)load_quads(rows + i);
    zip((pairs)high_halves(from[0] << 32, from[1] << 32), (pairs)high_halves(from[2] << 32, from[3] << 32), even);
    zip((pairs)high_halves(from[0], from[1]), (pairs)high_halves(from[2], from[3]), odd);
    to[0] = (lanes)even[0] | -((lanes)even[0] >> 31); /* any negative link is TS_PADDING */
    to[1] = (lanes)odd[0];
    to[2] = (lanes)even[1];
    to[3] = (lanes)odd[1];
}

static void load_paths(const ts_path_table *paths, const int32_t *rows, lanes *to)
{
    const int links = paths->links;
    const int32_t *row[TS_MAX_LINKS + 1][LANES];
    for (int table = 0; table <= links; table++)
        for (int lane = 0; lane < LANES; lane++)
            row[table][lane] = ts_table_row(paths, table, table == 0 ? rows[lane] : *row[table - 1][lane]);
    transpose_paths(row[links], (int)ts_table_layers(paths, links).count, to);
    for (int table = 0; table < links; table++)
        transpose_quads(row[table], to + ts_table_layers(paths, table).first);
}

/* For entries of the chunk that have just been loaded. */
static inline void ts_prefetch_paths(const ts_tree *tree, const ts_sample_chunk *chunk, int64_t first, int64_t count)
{
    ts_prefetch_paths_after(&tree->paths, chunk->entries.rows, chunk->remaining, (ts_span){first, count});
}
