#include "core/events/ancestors.h"

#include <string.h>

enum { SIDE = 4 };

typedef int32_t quad __attribute__((vector_size(SIDE * sizeof(int32_t))));

static inline void interleave(const quad from[SIDE], quad to[SIDE])
{
    for (int i = 0; i < 2; i++) {
        const quad a = from[i], b = from[i + 2];
        to[2 * i] = (quad){a[0], b[0], a[1], b[1]};
        to[2 * i + 1] = (quad){a[2], b[2], a[3], b[3]};
    }
}

/* Writes SIDE columns of some layers. The last square overlaps the one before it. */
static inline void transpose_squares(const int32_t *const paths[SIDE], const int32_t *first_ids, int layers,
                                     int64_t length, int32_t *ids)
{
    for (int above = 0; above < layers; above += SIDE) {
        const int64_t layer = ts_min(above, layers - SIDE);
        quad first, square[SIDE], half[SIDE];
        memcpy(&first, first_ids + layer, sizeof first);
        for (int i = 0; i < SIDE; i++) {
            quad places;
            memcpy(&places, paths[i] + layer, sizeof places);
            square[i] = (places + first) & (places != TS_PADDING);
        }
        interleave(square, half);
        interleave(half, square);
        for (int i = 0; i < SIDE; i++)
            memcpy(ids + (layer + i) * length, &square[i], sizeof(quad));
    }
}

/* Right for the layers whose ids are consecutive. The last columns overlap those before them. */
static void transpose_paths(const ts_tree *tree, ts_rows_run own, ts_rows_run next, int64_t length, int32_t *ids)
{
    const ts_path_table table = tree->paths;
    int32_t first_ids[TS_MAX_LAYERS];
    for (int layer = 0; layer < table.layers; layer++)
        first_ids[layer] = (int32_t)tree->first_id[layer];
    for (int64_t done = 0; done < own.count; done += SIDE) {
        const int64_t column = ts_min(done, own.count - SIDE);
        const int32_t *paths[SIDE];
        for (int i = 0; i < SIDE; i++) {
            paths[i] = ts_lower_path(&table, own.rows[column + i]);
            ts_prefetch_upper(&table, own.rows[column + i]);
            if (done + i < next.count)
                ts_prefetch_lower(&table, next.rows[done + i]);
        }
        transpose_squares(paths, first_ids + table.cut, table.layers - table.cut, length,
                          ids + table.cut * length + column);
    }
    for (int64_t done = 0; table.cut && done < own.count; done += SIDE) {
        const int64_t column = ts_min(done, own.count - SIDE);
        const int32_t *paths[SIDE];
        for (int i = 0; i < SIDE; i++)
            paths[i] = ts_upper_path(&table, ts_lower_path(&table, own.rows[column + i]));
        transpose_squares(paths, first_ids, table.cut, length, ids + column);
    }
}

void ts_ancestors_by_layer(const ts_tree *tree, ts_rows_run own, ts_rows_run next, int64_t length, void *ids)
{
    const int width = tree->ids.width;
    const int64_t padding = length - own.count;
    const bool in_squares = width == sizeof(int32_t) && tree->layers >= SIDE && own.count >= SIDE;
    if (padding > 0)
        memset(ids, 0, (size_t)(tree->layers * length * width));
    for (int64_t k = in_squares ? own.count : 0; k < next.count; k++)
        ts_prefetch_lower(&tree->paths, next.rows[k]);
    if (in_squares)
        transpose_paths(tree, own, next, length, (int32_t *)ids + padding);
    for (int layer = 0; layer < tree->layers; layer++)
        if (!in_squares || tree->first_id[layer] == 0)
            for (int64_t k = 0; k < own.count; k++)
                ts_integers_set(ids, width, layer * length + padding + k,
                                ts_tree_id(tree, layer, ts_tree_place(tree, own.rows[k], layer)));
}
