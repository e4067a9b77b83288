#include "core/tree/paths.h"

#include "core/base/crc32.h"
#include "core/base/parallel.h"
#include "core/tree/places.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Paths are read, checked and packed in pieces of about this many nodes, which stay in cache. */
enum { PIECE = 32768, PIECES_PER_CHUNK = 16 };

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
    atomic_bool needs[TS_PATHS_WHOLE + 1];
    const char *held;    /* the rows that are in memory */
    int64_t first_piece; /* of those */
    int64_t piece_rows;
    uint32_t *crcs;      /* of each piece */
    ts_id_ranges ranges; /* all layers have one in the usual tree, and all but the leaves' in XDL's */
    ts_places_kernel *kernel;
} path_packer;

static int64_t layer_size(const ts_tree_arrays *arrays, int64_t layer)
{
    return arrays->layer_offset[layer + 1] - arrays->layer_offset[layer];
}

/* Places the layers of consecutive ids and takes the fingerprint, in steps that stay in the first-level cache. False if
 * some id is out of place. */
static bool place_by_subtraction(const path_packer *packer, ts_integers ids, int32_t *places, uint32_t *crc)
{
    int64_t wide[TS_PLACED_ROWS * TS_MAX_LAYERS];
    const int64_t step = TS_COUNT(wide) / packer->ranges.count * packer->ranges.count;
    bool valid = true;
    for (int64_t first = 0; first < ids.count; first += step) {
        const ts_integers some = {(const char *)ids.data + first * ids.width, ts_min(step, ids.count - first),
                                  ids.width};
        valid &= packer->kernel(packer->ranges, some, wide, places + first);
        *crc = ts_fingerprint_add(*crc, (ts_integers){wide, some.count, 8});
    }
    return valid;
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
static bool place_by_lookup(const path_packer *packer, int layer, ts_integers ids, int32_t *places)
{
    enum { AHEAD = 32 };
    const int64_t layers = packer->arrays->layers, count = ids.count, last = count - layers + layer;
    bool valid = true;
    for (int64_t i = layer; i < count; i += layers) {
        if (packer->nodes->plan.slots)
            prefetch_nodes(packer->nodes, ts_integers_at(ids, ts_min(i + AHEAD * layers, last)),
                           ts_integers_at(ids, ts_min(i + 2 * (AHEAD * layers), last)));
        places[i] = (int32_t)place_in_layer(packer, layer, ts_integers_at(ids, i));
        valid &= places[i] >= TS_PADDING;
    }
    return valid;
}

/* Names the first id that is out of place, in rows that have one. */
static ts_status refuse_path(const path_packer *packer, ts_integers ids, int64_t first_row, ts_error *error)
{
    const int layers = (int)packer->arrays->layers;
    int i = 0;
    while (place_in_layer(packer, i % layers, ts_integers_at(ids, i)) >= TS_PADDING)
        i++;
    const int64_t index = ts_id_map_find(packer->nodes, ts_integers_at(ids, i));
    ts_error_set(error, TS_FAILED, "%s: row %" PRId64 " has node %" PRId64 " in layer %d, but that node is in ",
                 packer->arrays->travel_name, first_row + i / layers, ts_integers_at(ids, i), i % layers + 1);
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

static ts_status find_piece(const path_packer *packer, int64_t piece, ts_buffer *read, ts_integers *ids,
                            ts_error *error)
{
    const ts_tree_arrays *arrays = packer->arrays;
    const ts_span rows = rows_of_piece(packer, piece);
    *ids = (ts_integers){NULL, rows.count * arrays->layers, arrays->travel.width};
    if (!arrays->read_travel) {
        ids->data = packer->held + (piece - packer->first_piece) * packer->piece_rows * arrays->layers * ids->width;
        return TS_OK;
    }
    if (ts_buffer_resize(read, ids->count, ids->width, error))
        return TS_FAILED;
    ids->data = read->data;
    return arrays->read_travel(arrays->context, rows, read->data, error);
}

static ts_status pack_piece(path_packer *packer, int64_t piece, piece_scratch *scratch, ts_error *error)
{
    const ts_tree_arrays *arrays = packer->arrays;
    const ts_span rows = rows_of_piece(packer, piece);
    ts_integers ids;
    if (find_piece(packer, piece, &scratch->ids, &ids, error) ||
        ts_buffer_resize(&scratch->places, ids.count, sizeof(int32_t), error))
        return TS_FAILED;
    int32_t *places = scratch->places.data;
    bool valid = place_by_subtraction(packer, ids, places, &packer->crcs[piece]);
    for (int layer = 0; layer < arrays->layers && valid; layer++)
        valid = packer->ranges.last[layer] != TS_NOT_CONSECUTIVE || place_by_lookup(packer, layer, ids, places);
    if (!valid)
        return refuse_path(packer, ids, rows.first, error);
    const ts_path_form form = ts_path_table_store(packer->paths, arrays->layer_offset, rows, places);
    if (form == packer->paths->form)
        return TS_OK;
    packer->needs[form] = true;
    return ts_fail(error, "%s: its paths need another form", arrays->travel_name);
}

static ts_status pack_pieces(void *context, ts_span pieces, void *scratch, ts_error *error)
{
    path_packer *packer = context;
    for (int64_t piece = pieces.first; piece < pieces.first + pieces.count; piece++)
        if (pack_piece(packer, packer->first_piece + piece, scratch, error))
            return TS_FAILED;
    return TS_OK;
}

static ts_status pack_all(path_packer *packer, int64_t pieces, ts_error *error)
{
    const ts_tree_arrays *arrays = packer->arrays;
    const int64_t step = arrays->fetch_travel ? TS_FETCHED_IDS / PIECE : pieces;
    for (; packer->first_piece < pieces; packer->first_piece += step) {
        const int64_t first = packer->first_piece * packer->piece_rows;
        const ts_span rows = {first, ts_min(step * packer->piece_rows, arrays->items - first)};
        const void *held = arrays->travel.data;
        if (arrays->fetch_travel && arrays->fetch_travel(arrays->context, rows, &held, error))
            return error->status;
        packer->held = held;
        if (ts_parallel_try(ts_divide_up(rows.count, packer->piece_rows), PIECES_PER_CHUNK, pack_pieces, packer, error))
            return error->status;
    }
    return TS_OK;
}

ts_status ts_tree_pack_paths(const ts_tree_arrays *arrays, const ts_id_map *nodes, const int64_t *first_id,
                             const ts_path_table *paths, uint32_t *crc, ts_path_form *needed, ts_error *error)
{
    path_packer packer = {arrays, nodes, .piece_rows = ts_min(PIECE / arrays->layers, arrays->items)};
    const int64_t pieces = ts_divide_up(arrays->items, packer.piece_rows), length = TS_PLACED_ROWS * arrays->layers;
    packer.paths = paths;
    ts_path_table_clear(paths);
    packer.crcs = ts_allocate(pieces + 2 * length, sizeof *packer.crcs, error);
    if (!packer.crcs)
        return TS_FAILED;
    uint32_t *first = packer.crcs + pieces, *last = first + length;
    for (int64_t i = 0; i < length; i++) {
        const int64_t layer = i % arrays->layers, id = first_id[layer], size = layer_size(arrays, layer);
        first[i] = (uint32_t)id;
        last[i] = id > 0 && id <= INT32_MAX - size ? (uint32_t)size - 1 : TS_NOT_CONSECUTIVE;
    }
    packer.ranges = (ts_id_ranges){first, last, length};
    packer.kernel = ts_places_for(ts_isa_best());
    const ts_status status = pack_all(&packer, pieces, error);
    for (int64_t piece = 0; piece < pieces; piece++)
        *crc = ts_crc32_join(*crc, packer.crcs[piece], rows_of_piece(&packer, piece).count * arrays->layers * 8);
    free(packer.crcs);
    for (ts_path_form form = paths->form; form <= TS_PATHS_WHOLE; form++)
        *needed = packer.needs[form] ? form : *needed;
    return status;
}
