/* The long part of ts_tree_pack: turning each path's node ids into places. Private to tree.c. */
#pragma once

#include "core/algo/id_map.h"
#include "core/algo/offsets.h"
#include "core/tree/arrays.h"
#include "core/tree/path_table.h"

/* Checks `travel` and fills `paths`, in parallel, and continues `crc` over it. The other arrays have been checked,
 * `nodes` finds an index by its id, and `first_id` is as in ts_tree. Fails, and sets `needed`, if the paths need a
 * later form. */
ts_status ts_tree_pack_paths(const ts_tree_arrays *arrays, const ts_id_map *nodes, const int64_t *first_id,
                             const ts_path_table *paths, uint32_t *crc, ts_path_form *needed, ts_error *error);

/* Continues a CRC over integers as little-endian int64. */
uint32_t ts_fingerprint_add(uint32_t crc, ts_integers integers);

/* The layer of a node's index, counted from 1, for messages. */
static inline int64_t ts_tree_layer_of(const ts_tree_arrays *arrays, int64_t index)
{
    return ts_offsets_find((ts_offsets){arrays->layer_offset, arrays->layers}, index) + 1;
}
