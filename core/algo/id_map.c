#include "core/algo/id_map.h"

#include <string.h>

/* A hash table has two to four slots an id, so a direct table of this many is never much larger. */
enum { DIRECT_SLOTS_PER_ID = 4 };

ts_id_map_plan ts_id_map_choose(ts_integers ids)
{
    const int64_t first = ts_integers_at(ids, 0);
    ts_id_map_plan plan = {.form = TS_ID_MAP_RANGE, .lowest = first, .highest = first};
    bool increasing = true;
    for (int64_t i = 1; i < ids.count; i++) {
        const int64_t id = ts_integers_at(ids, i);
        increasing &= id > plan.highest;
        plan.lowest = ts_min(plan.lowest, id);
        plan.highest = ts_max(plan.highest, id);
    }
    const uint64_t spread = (uint64_t)plan.highest - (uint64_t)plan.lowest;
    if (increasing && spread == (uint64_t)ids.count - 1)
        return plan;
    if (spread < (uint64_t)ids.count * DIRECT_SLOTS_PER_ID) {
        plan.form = TS_ID_MAP_DIRECT;
        plan.slots = (int64_t)spread + 1;
        return plan;
    }
    plan.form = TS_ID_MAP_HASHED;
    plan.shift = __builtin_clzll(2 * (uint64_t)ids.count - 1);
    plan.slots = (int64_t)1 << (64 - plan.shift);
    return plan;
}

int64_t ts_id_map_fill(ts_id_map_plan plan, ts_integers ids, int32_t *slots)
{
    enum { AHEAD = 48 };
    if (plan.form == TS_ID_MAP_RANGE)
        return -1;
    memset(slots, -1, (size_t)plan.slots * sizeof *slots);
    for (int64_t i = 0; i < ids.count; i++) {
        ts_prefetch(&slots[ts_id_map_slot(&plan, ts_integers_at(ids, ts_min(i + AHEAD, ids.count - 1)))]);
        const int64_t id = ts_integers_at(ids, i);
        int64_t slot = ts_id_map_slot(&plan, id);
        while (slots[slot] >= 0) {
            if (ts_integers_at(ids, slots[slot]) == id)
                return i;
            slot = (slot + 1) & (plan.slots - 1);
        }
        slots[slot] = (int32_t)i;
    }
    return -1;
}

ts_status ts_id_map_build(ts_id_map *map, ts_integers ids, ts_buffer *slots, int64_t *repeat, ts_error *error)
{
    const ts_id_map_plan plan = ts_id_map_choose(ids);
    if (ts_buffer_resize(slots, plan.slots, sizeof(int32_t), error))
        return TS_FAILED;
    *map = (ts_id_map){plan, ids, slots->data};
    *repeat = ts_id_map_fill(plan, ids, slots->data);
    return TS_OK;
}
