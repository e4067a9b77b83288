/* The quick way from node ids to places, for layers whose ids are consecutive. Private to paths.c. */
#pragma once

#include "core/base/isa.h"
#include "core/base/type.h"

enum { TS_PLACED_ROWS = 8 }; /* so that a whole number of vectors covers them, whatever the layers */

#define TS_NOT_CONSECUTIVE UINT32_MAX

/* For each id of TS_PLACED_ROWS rows: its layer's first id, and last place or TS_NOT_CONSECUTIVE. */
typedef struct {
    const uint32_t *first, *last;
    int64_t count;
} ts_id_ranges;

/* Writes each id of some rows as int64, and its place: TS_PADDING for 0, and undefined where ids are not consecutive.
 * False if one lies outside its range. */
typedef bool ts_places_kernel(ts_id_ranges ranges, ts_integers ids, int64_t *wide, int32_t *places);

ts_places_kernel *ts_places_for(ts_isa isa);

ts_places_kernel ts_places_avx2;
