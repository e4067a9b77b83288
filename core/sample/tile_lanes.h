/* Turning a vector for each slot into a row for each entry. Private to lanes.h, which says what the vectors are. */
#pragma once

#include "core/sample/path_lanes.h"

#include <string.h>

/* Whether there is padding among some paths' places, given their bitwise or. */
static inline bool has_padding(lanes places)
{
    bool padded = false;
    for (int lane = 0; lane < LANES; lane++)
        padded |= (int32_t)places[lane] < 0; /* which no place is, but TS_PADDING */
    return padded;
}

/* Even a narrow tile is transposed as a whole square. */
static inline void clear_tile(lanes *tile)
{
    for (int i = 0; i < LANES; i++)
        tile[i] = (lanes){0};
}

/* Writes `columns` vectors to the rows of the entries from `first`, starting at `column`. A tile of fewer than LANES
 * spoils the columns after its own, because a whole vector is cheaper to store than a part: write from left to right.
 */
static void write_tile(const ts_sampler *sampler, const ts_sample_chunk *chunk, int64_t first, int64_t column,
                       const lanes *tile, uint32_t columns)
{
    const int64_t width = sampler->width, count = chunk->entries.count - first;
    uint32_t *const rows = chunk->out + first * width;
    const uint32_t room = (uint32_t)ts_min(width - column, LANES);
    for (uint32_t next = 0; next < columns; next += LANES) {
        const int64_t at = square_at(next, columns);
        uint32_t *out = rows + column + at;
        lanes square[LANES];
        transpose(tile + at, square);
        if (count >= LANES && room == LANES)
#pragma GCC unroll 16
            for (int lane = 0; lane < LANES; lane++)
                memcpy(out + lane * width, &square[lane], sizeof(lanes));
        else
#pragma GCC unroll 16
            for (int lane = 0; lane < LANES; lane++)
                if (lane < count)
                    store_first(out + lane * width, square[lane], room);
    }
}
