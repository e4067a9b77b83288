#include "core/tree/places.h"

#include "core/tree/places_loop.h"

bool ts_places_avx2(ts_id_ranges ranges, ts_integers ids, int64_t *wide, int32_t *places)
{
    return place_ids(ranges, ids, wide, places);
}
