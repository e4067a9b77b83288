/* The loop of places.h, which each instruction set's file includes after that, and vectorises. */
#pragma once

TS_SPECIALISED bool subtract_ranges(ts_id_ranges ranges, const char *restrict ids, int width, int64_t count,
                                    int64_t *restrict wide, int32_t *restrict places)
{
    uint32_t wrong = 0;
    for (; count > 0; count -= ranges.count, ids += ranges.count * width, wide += ranges.count, places += ranges.count)
        for (int64_t i = 0; i < ts_min(ranges.count, count); i++) {
            wide[i] = ts_integers_at((ts_integers){ids, count, width}, i);
            const uint32_t id = (uint32_t)wide[i], place = id - ranges.first[i], padding = id == 0 ? UINT32_MAX : 0;
            wrong |= (place & ~padding) > ranges.last[i];
            if (width == 8)
                wrong |= ranges.last[i] == TS_NOT_CONSECUTIVE ? 0 : (uint32_t)((uint64_t)wide[i] >> 32);
            places[i] = (int32_t)(place | padding);
        }
    return !wrong;
}

static bool place_ids(ts_id_ranges ranges, ts_integers ids, int64_t *wide, int32_t *places)
{
    return ids.width == 4 ? subtract_ranges(ranges, ids.data, 4, ids.count, wide, places)
                          : subtract_ranges(ranges, ids.data, 8, ids.count, wide, places);
}
