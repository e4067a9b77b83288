/* Finding an id's place in a list of distinct ids, in constant time. */
#pragma once

#include "core/base/type.h"

typedef enum {
    TS_ID_MAP_RANGE,  /* the ids are lowest, lowest + 1, ...: no slots */
    TS_ID_MAP_DIRECT, /* they lie close together: a slot for every number from the lowest */
    TS_ID_MAP_HASHED, /* open addressing over a power of two of slots */
} ts_id_map_form;

/* Holds no pointers, so that it can be shared along with its slots. */
typedef struct {
    ts_id_map_form form;
    int shift;
    int64_t lowest, highest;
    int64_t slots; /* how many int32 the caller provides */
} ts_id_map_plan;

/* A borrowed view. */
typedef struct {
    ts_id_map_plan plan;
    ts_integers ids;
    const int32_t *slots;
} ts_id_map;

/* For at least one and fewer than 2^31 ids. */
ts_id_map_plan ts_id_map_choose(ts_integers ids);

/* Fills the slots. Returns the place of the first id that repeats an earlier one, or -1. */
int64_t ts_id_map_fill(ts_id_map_plan plan, ts_integers ids, int32_t *slots);

/* Chooses and fills, with the slots in `slots`. Sets `repeat` as ts_id_map_fill returns it. */
ts_status ts_id_map_build(ts_id_map *map, ts_integers ids, ts_buffer *slots, int64_t *repeat, ts_error *error);

/* Where the search for an id between the lowest and the highest starts. */
static inline int64_t ts_id_map_slot(const ts_id_map_plan *plan, int64_t id)
{
    const uint64_t distance = (uint64_t)id - (uint64_t)plan->lowest;
    if (plan->form != TS_ID_MAP_HASHED)
        return (int64_t)distance;
    const uint64_t mixed = distance * 0x9e3779b97f4a7c15U;
    return (int64_t)((mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U >> plan->shift);
}

/* The place of `id`, or -1. */
static inline int64_t ts_id_map_find(const ts_id_map *map, int64_t id)
{
    if (id < map->plan.lowest || id > map->plan.highest)
        return -1;
    int64_t slot = ts_id_map_slot(&map->plan, id);
    if (map->plan.form == TS_ID_MAP_RANGE)
        return slot;
    if (map->plan.form == TS_ID_MAP_HASHED)
        while (map->slots[slot] >= 0 && ts_integers_at(map->ids, map->slots[slot]) != id)
            slot = (slot + 1) & (map->plan.slots - 1);
    return map->slots[slot];
}
