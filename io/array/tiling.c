#include "io/array/tiling.h"

#include <stdlib.h>
#include <unistd.h>

#define TILE_BYTES (8 * TS_MIB)
#define LEAST_KEPT TS_GIB /* the file holds this much, or two bands; later tiles replace earlier ones */

ts_tiles *ts_tiles_new(int rank, const int64_t *shape, const int64_t *chunk, int64_t chunk_bytes, ts_error *error)
{
    ts_tiles made = {.bytes = chunk_bytes, .across = 1, .descriptor = -1};
    while (chunk[made.axis] == 1)
        made.axis++;
    int64_t total = 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        const int64_t chunks = ts_divide_up(shape[axis], chunk[axis]);
        const int64_t joined = axis > made.axis ? ts_clamp(TILE_BYTES / made.bytes, 1, chunks) : 1;
        made.shape[axis] = joined * chunk[axis];
        made.bytes *= joined;
        total *= ts_divide_up(chunks, joined);
        made.across = axis > made.axis ? total : made.across;
    }
    made.slot_count = ts_min(total, ts_max(2 * made.across, LEAST_KEPT / made.bytes));
    ts_tiles *tiles = ts_allocate(1, sizeof *tiles, error);
    if (tiles)
        *tiles = made;
    if (tiles && !(tiles->slots = ts_allocate(made.slot_count, sizeof(ts_tile_slot), error))) {
        free(tiles);
        return NULL;
    }
    return tiles;
}

void ts_tiles_free(ts_tiles *tiles)
{
    if (!tiles)
        return;
    if (tiles->descriptor >= 0)
        close(tiles->descriptor);
    free(tiles->slots);
    free(tiles);
}
