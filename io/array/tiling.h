/* How an array is cut into the tiles of io/array/tiles.h, and which of them its temporary file holds. A band is the
 * rows of one row of chunks, and so one span of the array. It is cut across into tiles. Private to io/array. */
#pragma once

#include "core/base/memory.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    int64_t tile; /* the one that this part of the file holds, counted from 1 */
} ts_tile_slot;

typedef struct {
    int64_t shape[TS_MAX_RANK]; /* of a tile */
    int64_t bytes;              /* likewise */
    int axis;                   /* the first along which a chunk is longer than 1 */
    int64_t across;             /* tiles in a band */
    int64_t slot_count;
    ts_tile_slot *slots;
    pthread_mutex_t lock; /* for making the file */
    int descriptor;
} ts_tiles;

/* Touches no file. NULL on failure. */
ts_tiles *ts_tiles_new(int rank, const int64_t *shape, const int64_t *chunk, int64_t chunk_bytes, ts_error *error);

void ts_tiles_free(ts_tiles *tiles);
