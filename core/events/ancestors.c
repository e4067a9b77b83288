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

/* Writes SIDE columns of some layers. The last square overlaps the one before it, and fewer than SIDE layers are
 * followed by undefined ones. */
static inline void transpose_squares(const int32_t *const paths[SIDE], const int32_t *first_ids, int layers,
                                     int64_t length, int32_t *ids)
{
    for (int above = 0; above < layers; above += SIDE) {
        const int64_t layer = ts_clamp(layers - SIDE, 0, above);
        quad first, square[SIDE], half[SIDE];
        memcpy(&first, first_ids + layer, sizeof first);
        for (int i = 0; i < SIDE; i++) {
            quad places;
            memcpy(&places, paths[i] + layer, sizeof places);
            square[i] = (places + first) & (places > TS_PADDING);
        }
        interleave(square, half);
        interleave(half, square);
        for (int i = 0; i < SIDE; i++)
            memcpy(ids + (layer + i) * length, &square[i], sizeof(quad));
    }
}

/* Right for the layers whose ids are consecutive. The last columns overlap those before them. */
static void transpose_table(const ts_tree *tree, int table, ts_rows_run own, ts_rows_run next, int64_t length,
                            int32_t *ids)
{
    const ts_path_table paths = tree->paths;
    const ts_span layers = ts_table_layers(&paths, table);
    int32_t first_ids[TS_MAX_LAYERS];
    for (int layer = 0; layer < ts_max(layers.count, SIDE); layer++)
        first_ids[layer] = (int32_t)tree->first_id[layers.first + layer];
    for (int64_t done = 0; done < own.count; done += SIDE) {
        const int64_t column = ts_min(done, own.count - SIDE);
        const int32_t *rows[SIDE];
        for (int i = 0; i < SIDE; i++)
            rows[i] = ts_path_row(&paths, table, own.rows[column + i]);
        for (int64_t i = done; i < ts_min(done + SIDE, next.count); i++)
            ts_prefetch_path(&paths, paths.links - table, next.rows[i]);
        transpose_squares(rows, first_ids, (int)layers.count, length, ids + layers.first * length + column);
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
        ts_prefetch_path(&tree->paths, 0, next.rows[k]);
    /* From the top, so that undefined layers are written over. Meanwhile `next` is asked for from the bottom. */
    for (int table = tree->paths.links; in_squares && table >= 0; table--)
        transpose_table(tree, table, own, next, length, (int32_t *)ids + padding);
    for (int layer = 0; layer < tree->layers; layer++)
        if (!in_squares || tree->first_id[layer] == 0)
            for (int64_t k = 0; k < own.count; k++)
                ts_integers_set(ids, width, layer * length + padding + k,
                                ts_tree_id(tree, layer, ts_tree_place(tree, own.rows[k], layer)));
}
