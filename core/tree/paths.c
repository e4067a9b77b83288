#include "core/tree/paths.h"

#include "core/base/crc32.h"
#include "core/base/parallel.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Paths are read, checked and packed in pieces of about this many nodes, which stay in cache. */
enum { PIECE = 32768, PIECES_PER_CHUNK = 16, PERIOD = 16 };

uint32_t ts_fingerprint_add(uint32_t crc, ts_integers integers)
{
    enum { STEP = 2048 };
    const ts_type little = {TS_SIGNED, 8, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__};
    if (ts_type_equal(little, ts_type_signed(integers.width)))
        return ts_crc32(crc, integers.data, integers.count * 8);
    int64_t wide[STEP];
    for (int64_t first = 0; first < integers.count; first += STEP) {
        const int64_t count = ts_min(STEP, integers.count - first);
        ts_convert(wide, little, (const char *)integers.data + first * integers.width, ts_type_signed(integers.width),
                   count);
        crc = ts_crc32(crc, wide, count * 8);
    }
    return crc;
}

/* What packing the paths needs. */
typedef struct {
    const ts_tree_arrays *arrays;
    const ts_id_map *nodes;
    const ts_path_table *paths;
    atomic_bool disagree;
    int64_t piece_rows;
    uint32_t *crcs; /* of each piece */
    /* For PERIOD rows: the first id and the size of each layer whose ids are consecutive int32, as all are in the usual
     * tree, and all but the leaves' in XDL's. The other layers have a size of 0. */
    uint32_t *first, *size;
} path_packer;

static int64_t layer_size(const ts_tree_arrays *arrays, int64_t layer)
{
    return arrays->layer_offset[layer + 1] - arrays->layer_offset[layer];
}

/* Places the layers of consecutive ids, in a loop that vectorises. False if some id is out of place. */
static bool place_by_subtraction(const path_packer *packer, const int64_t *restrict ids, int64_t count,
                                 int32_t *restrict places)
{
    const uint32_t *first = packer->first, *size = packer->size;
    const int64_t period = PERIOD * packer->arrays->layers;
    uint32_t wrong = 0;
    for (; count > 0; count -= period, ids += period, places += period)
        for (int64_t i = 0; i < ts_min(period, count); i++) {
            const uint32_t id = (uint32_t)ids[i], place = id - first[i];
            const uint32_t padding = id == 0 ? UINT32_MAX : 0, consecutive = size[i] > 0 ? UINT32_MAX : 0;
            wrong |= ((uint32_t)((uint64_t)ids[i] >> 32) | ((place >= size[i]) & ~padding)) & consecutive;
            places[i] = (int32_t)(place | padding);
        }
    return !wrong;
}

/* The place of a node in a layer, TS_PADDING for 0, and otherwise less than that. */
static inline int64_t place_in_layer(const path_packer *packer, int layer, int64_t id)
{
    const int64_t place = ts_id_map_find(packer->nodes, id) - packer->arrays->layer_offset[layer];
    if (id == 0)
        return TS_PADDING;
    return place >= 0 && place < layer_size(packer->arrays, layer) ? place : TS_PADDING - 1;
}

/* A hashed look-up reads a slot and then the id that it points to, so the slot is asked for earlier. */
static inline void prefetch_nodes(const ts_id_map *nodes, int64_t soon, int64_t later)
{
    const ts_id_map_plan *plan = &nodes->plan;
    ts_prefetch(&nodes->slots[ts_id_map_slot(plan, ts_clamp(later, plan->lowest, plan->highest))]);
    if (plan->form == TS_ID_MAP_HASHED)
        ts_prefetch((const char *)nodes->ids.data +
                    ts_max(nodes->slots[ts_id_map_slot(plan, soon)], 0) * nodes->ids.width);
}

/* Places one layer of some rows. False if some id is out of place. */
static bool place_by_lookup(const path_packer *packer, int layer, const int64_t *ids, int64_t count, int32_t *places)
{
    enum { AHEAD = 32 };
    const int64_t layers = packer->arrays->layers, last = count - layers + layer;
    bool valid = true;
    for (int64_t i = layer; i < count; i += layers) {
        if (packer->nodes->plan.slots)
            prefetch_nodes(packer->nodes, ids[ts_min(i + AHEAD * layers, last)],
                           ids[ts_min(i + 2 * (AHEAD * layers), last)]);
        places[i] = (int32_t)place_in_layer(packer, layer, ids[i]);
        valid &= places[i] >= TS_PADDING;
    }
    return valid;
}

/* Names the first id that is out of place, in rows that have one. */
static ts_status refuse_path(const path_packer *packer, const int64_t *ids, int64_t first_row, ts_error *error)
{
    const int layers = (int)packer->arrays->layers;
    int i = 0;
    while (place_in_layer(packer, i % layers, ids[i]) >= TS_PADDING)
        i++;
    const int64_t index = ts_id_map_find(packer->nodes, ids[i]);
    ts_error_set(error, TS_FAILED, "%s: row %" PRId64 " has node %" PRId64 " in layer %d, but that node is in ",
                 packer->arrays->travel_name, first_row + i / layers, ids[i], i % layers + 1);
    return index < 0 ? ts_error_append(error, "no layer")
                     : ts_error_append(error, "layer %" PRId64, ts_tree_layer_of(packer->arrays, index));
}

static ts_span rows_of_piece(const path_packer *packer, int64_t piece)
{
    const int64_t first = piece * packer->piece_rows;
    return (ts_span){first, ts_min(packer->piece_rows, packer->arrays->items - first)};
}

typedef struct {
    ts_buffer ids, places;
} piece_scratch;

static ts_status pack_piece(path_packer *packer, int64_t piece, piece_scratch *scratch, ts_error *error)
{
    ts_buffer *ids = &scratch->ids;
    const ts_tree_arrays *arrays = packer->arrays;
    const ts_span rows = rows_of_piece(packer, piece);
    const int64_t first = rows.first * arrays->layers, count = rows.count * arrays->layers;
    if (ts_buffer_resize(ids, count, sizeof(int64_t), error) ||
        ts_buffer_resize(&scratch->places, count, sizeof(int32_t), error))
        return TS_FAILED;
    if (!arrays->read_travel)
        ts_convert(ids->data, TS_INT64, (const char *)arrays->travel.data + first * arrays->travel.width,
                   ts_type_signed(arrays->travel.width), count);
    else if (arrays->read_travel(arrays->context, rows, ids->data, error))
        return TS_FAILED;
    packer->crcs[piece] = ts_fingerprint_add(0, (ts_integers){ids->data, count, 8});
    bool valid = place_by_subtraction(packer, ids->data, count, scratch->places.data);
    for (int layer = 0; layer < arrays->layers && valid; layer++)
        valid = packer->size[layer] > 0 || place_by_lookup(packer, layer, ids->data, count, scratch->places.data);
    if (!valid)
        return refuse_path(packer, ids->data, rows.first, error);
    if (ts_path_table_store(packer->paths, rows, scratch->places.data))
        return TS_OK;
    packer->disagree = true;
    return ts_fail(error, "%s: its paths disagree about a parent", arrays->travel_name);
}

static ts_status pack_pieces(void *context, ts_span pieces, void *scratch, ts_error *error)
{
    for (int64_t piece = pieces.first; piece < pieces.first + pieces.count; piece++)
        if (pack_piece(context, piece, scratch, error))
            return TS_FAILED;
    return TS_OK;
}

ts_status ts_tree_pack_paths(const ts_tree_arrays *arrays, const ts_id_map *nodes, const int64_t *first_id,
                             const ts_path_table *paths, uint32_t *crc, bool *disagree, ts_error *error)
{
    path_packer packer = {arrays, nodes, .piece_rows = ts_min(PIECE / arrays->layers, arrays->items)};
    const int64_t pieces = ts_divide_up(arrays->items, packer.piece_rows), length = PERIOD * arrays->layers;
    packer.paths = paths;
    ts_path_table_clear(paths);
    packer.crcs = ts_allocate(pieces + 2 * length, sizeof *packer.crcs, error);
    if (!packer.crcs)
        return TS_FAILED;
    packer.first = packer.crcs + pieces;
    packer.size = packer.first + length;
    for (int64_t i = 0; i < length; i++) {
        const int64_t layer = i % arrays->layers, id = first_id[layer], size = layer_size(arrays, layer);
        packer.first[i] = (uint32_t)id;
        packer.size[i] = id > 0 && id <= INT32_MAX - size ? (uint32_t)size : 0;
    }
    const ts_status status = ts_parallel_try(pieces, PIECES_PER_CHUNK, pack_pieces, &packer, error);
    for (int64_t piece = 0; piece < pieces; piece++)
        *crc = ts_crc32_join(*crc, packer.crcs[piece], rows_of_piece(&packer, piece).count * arrays->layers * 8);
    free(packer.crcs);
    *disagree = packer.disagree;
    return status;
}
