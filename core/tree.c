#include "core/tree.h"

#include "core/codec.h"
#include "core/offsets.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum { IDS, PATHS, ITEM_IDS, ITEM_SLOTS, WEIGHTS, CODES, EMBEDDINGS, SECTIONS } section;

/* The start of a block. */
typedef struct {
    int layers, id_width;
    int64_t items, nodes, root_id, branch, dim;
    int64_t layer_offset[TS_MAX_LAYERS + 1];
    int64_t first_id[TS_MAX_LAYERS];
    ts_lookup_plan rows;
    uint32_t fingerprint;
    int64_t at[SECTIONS]; /* where each section starts; 0 if it is absent */
} tree_header;

/* Paths are read, checked and packed in pieces of about this many nodes, which stay in cache. */
enum { PIECE = 32768 };

static void *section_of(const ts_buffer *block, section which)
{
    const tree_header *header = block->data;
    return header->at[which] ? (char *)block->data + header->at[which] : NULL;
}

ts_tree ts_tree_view(const ts_buffer *block)
{
    const tree_header *header = block->data;
    const int64_t *item_ids = section_of(block, ITEM_IDS);
    return (ts_tree){
        .layers = header->layers,
        .items = header->items,
        .nodes = header->nodes,
        .layer_offset = header->layer_offset,
        .first_id = header->first_id,
        .ids = {section_of(block, IDS), header->nodes, header->id_width},
        .paths = section_of(block, PATHS),
        .item_ids = item_ids,
        .rows = {header->rows, {item_ids, header->items, 8}, section_of(block, ITEM_SLOTS)},
        .root_id = header->root_id,
        .branch = header->branch,
        .weights = section_of(block, WEIGHTS),
        .codes = section_of(block, CODES),
        .embeddings = section_of(block, EMBEDDINGS),
        .dim = header->dim,
        .fingerprint = header->fingerprint,
    };
}

static ts_status check_sizes(const ts_tree_arrays *arrays, ts_error *error)
{
    const int64_t *offset = arrays->layer_offset;
    if (arrays->layers < 1 || arrays->layers > TS_MAX_LAYERS)
        return ts_fail(error, "%s: has %" PRId64 " layers, but a tree has 1..%d", arrays->offset_name,
                       ts_max(arrays->layers, 0), TS_MAX_LAYERS);
    if (ts_offsets_check(offset, arrays->layers + 1, 0, arrays->layer.count, error))
        return ts_error_at(error, "%s", arrays->offset_name);
    if (offset[0] != 0 || offset[arrays->layers] != arrays->layer.count)
        return ts_fail(error, "%s: runs from %" PRId64 " to %" PRId64 ", but must run from 0 to the %" PRId64 " nodes",
                       arrays->offset_name, offset[0], offset[arrays->layers], arrays->layer.count);
    for (int layer = 0; layer < arrays->layers; layer++)
        if (offset[layer] == offset[layer + 1])
            return ts_fail(error, "%s: layer %d has no nodes", arrays->offset_name, layer + 1);
    if (arrays->layer.count > INT32_MAX)
        return ts_fail(error, "%s: has %" PRId64 " nodes, but the limit is %d", arrays->layer_name, arrays->layer.count,
                       INT32_MAX);
    if (arrays->items < 1 || arrays->items > INT32_MAX)
        return ts_fail(error, "%s: has %" PRId64 " items, but a tree has 1..%d", arrays->travel_name, arrays->items,
                       INT32_MAX);
    return TS_OK;
}

/* Counted from 1, for messages. */
static int64_t layer_of(const ts_tree_arrays *arrays, int64_t index)
{
    return ts_offsets_find((ts_offsets){arrays->layer_offset, arrays->layers}, index) + 1;
}

/* Checks the node ids, and sets up the look-up from id to index. */
static ts_status index_nodes(const ts_tree_arrays *arrays, ts_lookup *nodes, ts_buffer *slots, ts_error *error)
{
    const ts_integers ids = arrays->layer;
    const ts_lookup_plan plan = ts_lookup_choose(ids);
    if (ts_buffer_resize(slots, plan.slots, sizeof(int32_t), error))
        return TS_FAILED;
    const int64_t repeat = ts_lookup_fill(plan, ids, slots->data);
    *nodes = (ts_lookup){plan, ids, slots->data};
    if (repeat >= 0) {
        const int64_t id = ts_integers_at(ids, repeat);
        return ts_fail(error, "%s: node %" PRId64 " is listed twice, in layer %" PRId64 " and in layer %" PRId64,
                       arrays->layer_name, id, layer_of(arrays, ts_lookup_find(nodes, id)), layer_of(arrays, repeat));
    }
    if (plan.lowest <= 0)
        return ts_fail(error,
                       "%s: layer %" PRId64 " has node %" PRId64 ", but ids below the root must be positive, "
                       "since 0 is padding (the root is in no layer)",
                       arrays->layer_name, layer_of(arrays, ts_lookup_find(nodes, plan.lowest)), plan.lowest);
    const int64_t root = ts_lookup_find(nodes, arrays->root_id);
    if (root >= 0)
        return ts_fail(error, "%s: node %" PRId64 " is listed twice, as the root and in layer %" PRId64,
                       arrays->layer_name, arrays->root_id, layer_of(arrays, root));
    return TS_OK;
}

static ts_status check_weights(const ts_tree_arrays *arrays, ts_error *error)
{
    for (int64_t i = 0; arrays->weights && i <= arrays->layer.count; i++)
        if (!isfinite(arrays->weights[i]) || arrays->weights[i] < 0)
            return ts_fail(error, "%s: node %" PRId64 " has weight %g, but weights are finite and not negative",
                           arrays->weights_name, i ? ts_integers_at(arrays->layer, i - 1) : arrays->root_id,
                           arrays->weights[i]);
    return TS_OK;
}

static int64_t first_id_if_consecutive(ts_integers ids, int64_t begin, int64_t end)
{
    const int64_t first = ts_integers_at(ids, begin);
    for (int64_t i = begin; i < end; i++)
        if (ts_integers_at(ids, i) - first != i - begin)
            return 0;
    return first;
}

static tree_header describe(const ts_tree_arrays *arrays, const ts_lookup *nodes)
{
    tree_header header = {
        .layers = (int)arrays->layers,
        .id_width = nodes->plan.highest > INT32_MAX ? 8 : 4,
        .items = arrays->items,
        .nodes = arrays->layer.count,
        .root_id = arrays->root_id,
        .branch = arrays->branch,
        .dim = arrays->embeddings ? arrays->dim : 0,
        .rows = {.form = TS_LOOKUP_RANGE, .highest = arrays->items - 1},
    };
    if (arrays->item_ids)
        header.rows = ts_lookup_choose((ts_integers){arrays->item_ids, arrays->items, 8});
    const int64_t *offset = arrays->layer_offset;
    for (int layer = 0; layer < header.layers; layer++) {
        header.layer_offset[layer + 1] = offset[layer + 1];
        header.first_id[layer] = nodes->plan.form == TS_LOOKUP_RANGE
                                     ? nodes->plan.lowest + offset[layer]
                                     : first_id_if_consecutive(arrays->layer, offset[layer], offset[layer + 1]);
    }
    return header;
}

static ts_type signed_type(int width)
{
    return width == 4 ? TS_INT32 : TS_INT64;
}

/* Allocates the block, and fills in all but the paths, the items' slots and the fingerprint. */
static ts_status lay_out(ts_buffer *block, tree_header header, const ts_tree_arrays *arrays, ts_error *error)
{
    const void *copied[SECTIONS] = {[ITEM_IDS] = arrays->item_ids,
                                    [WEIGHTS] = arrays->weights,
                                    [CODES] = arrays->codes,
                                    [EMBEDDINGS] = arrays->embeddings};
    const int64_t bytes[SECTIONS] = {
        [IDS] = header.nodes * header.id_width,
        [PATHS] = header.items * header.layers * 4,
        [ITEM_IDS] = arrays->item_ids ? header.items * 8 : 0,
        [ITEM_SLOTS] = header.rows.slots * 4,
        [WEIGHTS] = arrays->weights ? (header.nodes + 1) * 8 : 0,
        [CODES] = arrays->codes ? (header.nodes + 1) * 8 : 0,
        [EMBEDDINGS] = ts_size_multiply((header.nodes + 1) * 4, header.dim),
    };
    int64_t lines = ts_divide_up(sizeof header, 64);
    for (int i = 0; i < SECTIONS; i++) {
        header.at[i] = bytes[i] ? lines * 64 : 0;
        lines += ts_divide_up(bytes[i], 64);
    }
    if (ts_buffer_resize(block, lines, 64, error))
        return TS_FAILED;
    char *base = memcpy(block->data, &header, sizeof header);
    for (int i = 0; i < SECTIONS; i++)
        if (copied[i])
            memcpy(base + header.at[i], copied[i], (size_t)bytes[i]);
    ts_convert(base + header.at[IDS], signed_type(header.id_width), arrays->layer.data,
               signed_type(arrays->layer.width), header.nodes);
    return TS_OK;
}

static ts_status index_items(const ts_buffer *block, const ts_tree_arrays *arrays, ts_error *error)
{
    const ts_tree tree = ts_tree_view(block);
    const int64_t repeat = ts_lookup_fill(tree.rows.plan, tree.rows.ids, section_of(block, ITEM_SLOTS));
    if (repeat < 0)
        return TS_OK;
    const int64_t item = ts_tree_item(&tree, repeat);
    return ts_fail(error, "%s: item %" PRId64 " is listed twice, in rows %" PRId64 " and %" PRId64,
                   arrays->item_ids_name, item, ts_tree_row(&tree, item), repeat);
}

/* Continues a CRC over integers as little-endian int64. */
static uint32_t add_to_fingerprint(uint32_t crc, ts_integers integers)
{
    enum { STEP = 2048 };
    const ts_type little = {TS_SIGNED, 8, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__};
    if (ts_type_equal(little, signed_type(integers.width)))
        return ts_crc32(crc, integers.data, integers.count * 8);
    int64_t wide[STEP];
    for (int64_t first = 0; first < integers.count; first += STEP) {
        const int64_t count = ts_min(STEP, integers.count - first);
        ts_convert(wide, little, (const char *)integers.data + first * integers.width, signed_type(integers.width),
                   count);
        crc = ts_crc32(crc, wide, count * 8);
    }
    return crc;
}

/* What packing the paths needs. */
typedef struct {
    const ts_tree_arrays *arrays;
    const ts_lookup *nodes;
    ts_tree tree;
    int32_t *paths;
    int64_t piece_rows;
    /* When ids count up through the layers, each layer's first id and size, repeated for a whole piece. */
    uint32_t *first, *size;
} path_packer;

/* The usual tree needs no look-up, and this loop vectorises. False if some id is out of place. */
static bool place_by_subtraction(const path_packer *packer, const int64_t *restrict ids, int64_t count,
                                 int32_t *restrict places)
{
    const uint32_t *first = packer->first, *size = packer->size;
    uint32_t wrong = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint32_t id = (uint32_t)ids[i], place = id - first[i];
        const uint32_t padding = id == 0 ? UINT32_MAX : 0;
        wrong |= (uint32_t)((uint64_t)ids[i] >> 32) | ((place >= size[i]) & ~padding);
        places[i] = (int32_t)(place | padding);
    }
    return !wrong;
}

static ts_status refuse_path(const path_packer *packer, int64_t row, int layer, int64_t id, ts_error *error)
{
    const int64_t index = ts_lookup_find(packer->nodes, id);
    ts_error_set(error, TS_FAILED, "%s: row %" PRId64 " has node %" PRId64 " in layer %d, but that node is in ",
                 packer->arrays->travel_name, row, id, layer + 1);
    return index < 0 ? ts_error_append(error, "no layer")
                     : ts_error_append(error, "layer %" PRId64, layer_of(packer->arrays, index));
}

/* A hashed look-up reads a slot and then the id that it points to, so the slot is asked for earlier. */
static inline void prefetch_nodes(const ts_lookup *nodes, int64_t soon, int64_t later)
{
    const ts_lookup_plan *plan = &nodes->plan;
    ts_prefetch(&nodes->slots[ts_lookup_slot(plan, ts_clamp(later, plan->lowest, plan->highest))]);
    if (plan->form == TS_LOOKUP_HASHED)
        ts_prefetch((const char *)nodes->ids.data +
                    ts_max(nodes->slots[ts_lookup_slot(plan, soon)], 0) * nodes->ids.width);
}

static ts_status place_by_lookup(const path_packer *packer, const int64_t *ids, ts_span rows, int32_t *places,
                                 ts_error *error)
{
    enum { AHEAD = 64 };
    const ts_tree *tree = &packer->tree;
    const ts_lookup *nodes = packer->nodes;
    const int64_t last = rows.count * tree->layers - 1;
    for (int64_t row = 0, i = 0; row < rows.count; row++)
        for (int layer = 0; layer < tree->layers; layer++, i++) {
            if (nodes->plan.slots)
                prefetch_nodes(nodes, ids[ts_min(i + AHEAD, last)], ids[ts_min(i + 2 * AHEAD, last)]);
            const int64_t place = ts_lookup_find(nodes, ids[i]) - tree->layer_offset[layer];
            if (ids[i] != 0 && (place < 0 || place >= ts_tree_layer_size(tree, layer)))
                return refuse_path(packer, rows.first + row, layer, ids[i], error);
            places[i] = ids[i] == 0 ? TS_PADDING : (int32_t)place;
        }
    return TS_OK;
}

static ts_span rows_of_piece(const path_packer *packer, int64_t piece)
{
    const int64_t first = piece * packer->piece_rows;
    return (ts_span){first, ts_min(packer->piece_rows, packer->tree.items - first)};
}

static ts_status pack_piece(const path_packer *packer, int64_t piece, ts_buffer *ids, uint32_t *crc, ts_error *error)
{
    const ts_tree_arrays *arrays = packer->arrays;
    const ts_span rows = rows_of_piece(packer, piece);
    const int64_t first = rows.first * arrays->layers, count = rows.count * arrays->layers;
    if (ts_buffer_resize(ids, count, sizeof(int64_t), error))
        return TS_FAILED;
    if (!arrays->read_travel)
        ts_convert(ids->data, TS_INT64, (const char *)arrays->travel.data + first * arrays->travel.width,
                   signed_type(arrays->travel.width), count);
    else if (arrays->read_travel(arrays->context, rows, ids->data, error))
        return TS_FAILED;
    *crc = add_to_fingerprint(0, (ts_integers){ids->data, count, 8});
    if (packer->first && place_by_subtraction(packer, ids->data, count, packer->paths + first))
        return TS_OK;
    return place_by_lookup(packer, ids->data, rows, packer->paths + first, error);
}

/* Reports the first piece that fails, whichever thread comes to it. */
static ts_status pack_pieces(const path_packer *packer, int64_t pieces, uint32_t *crcs, ts_error *error)
{
    int64_t failed = pieces;
#pragma omp parallel if (pieces > 16)
    {
        ts_buffer ids = {0};
        ts_error own;
        bool stopped = false;
#pragma omp for schedule(static)
        for (int64_t piece = 0; piece < pieces; piece++) {
            if (stopped || !pack_piece(packer, piece, &ids, &crcs[piece], &own))
                continue;
            stopped = true;
#pragma omp critical(ts_tree_failure)
            if (piece < failed) {
                failed = piece;
                *error = own;
            }
        }
        ts_buffer_free(&ids);
    }
    return failed < pieces ? TS_FAILED : TS_OK;
}

/* Fills in the paths, and continues `crc` over `travel`. */
static ts_status pack_paths(const ts_buffer *block, const ts_tree_arrays *arrays, const ts_lookup *nodes, uint32_t *crc,
                            ts_error *error)
{
    path_packer packer = {arrays, nodes, ts_tree_view(block), section_of(block, PATHS),
                          ts_min(PIECE / arrays->layers, arrays->items)};
    const ts_tree *tree = &packer.tree;
    const int64_t pieces = ts_divide_up(tree->items, packer.piece_rows), length = packer.piece_rows * tree->layers;
    uint32_t *crcs = ts_allocate(pieces + 2 * length, sizeof *crcs, error);
    if (!crcs)
        return TS_FAILED;
    if (nodes->plan.form == TS_LOOKUP_RANGE && tree->ids.width == 4) {
        packer.first = crcs + pieces;
        packer.size = packer.first + length;
        for (int i = 0; i < length; i++) {
            packer.first[i] = (uint32_t)tree->first_id[i % tree->layers];
            packer.size[i] = (uint32_t)ts_tree_layer_size(tree, i % tree->layers);
        }
    }
    const ts_status status = pack_pieces(&packer, pieces, crcs, error);
    for (int64_t piece = 0; piece < pieces; piece++)
        *crc = ts_crc32_join(*crc, crcs[piece], rows_of_piece(&packer, piece).count * tree->layers * 8);
    free(crcs);
    return status;
}

static ts_status fill(ts_buffer *block, const ts_tree_arrays *arrays, const ts_lookup *nodes, ts_error *error)
{
    uint32_t crc = add_to_fingerprint(0, (ts_integers){arrays->layer_offset, arrays->layers + 1, 8});
    crc = add_to_fingerprint(crc, arrays->layer);
    if (lay_out(block, describe(arrays, nodes), arrays, error) || index_items(block, arrays, error) ||
        pack_paths(block, arrays, nodes, &crc, error))
        return TS_FAILED;
    if (arrays->item_ids)
        crc = add_to_fingerprint(crc, (ts_integers){arrays->item_ids, arrays->items, 8});
    tree_header *header = block->data;
    header->fingerprint = crc;
    return TS_OK;
}

ts_status ts_tree_pack(ts_buffer *block, const ts_tree_arrays *arrays, ts_error *error)
{
    ts_tree_arrays named = *arrays;
    named.layer_name = named.layer_name ? named.layer_name : "layer";
    named.offset_name = named.offset_name ? named.offset_name : named.layer_name;
    named.travel_name = named.travel_name ? named.travel_name : "travel";
    named.item_ids_name = named.item_ids_name ? named.item_ids_name : "item_ids";
    named.weights_name = named.weights_name ? named.weights_name : "weights";

    ts_lookup nodes;
    ts_buffer slots = {0};
    const bool failed = check_sizes(&named, error) || index_nodes(&named, &nodes, &slots, error) ||
                        check_weights(&named, error) || fill(block, &named, &nodes, error);
    ts_buffer_free(&slots);
    return failed ? TS_FAILED : TS_OK;
}

int64_t ts_tree_rows(const ts_tree *tree, const int64_t *items, int64_t count, int32_t *rows)
{
    const ts_lookup lookup = tree->rows;
    for (int64_t i = 0; i < count; i++) {
        rows[i] = (int32_t)ts_lookup_find(&lookup, items[i]);
        if (rows[i] < 0)
            return i;
    }
    return -1;
}

ts_status ts_tree_refuse_item(const ts_tree *tree, const char *name, int64_t entry, int64_t item, ts_error *error)
{
    const ts_lookup_plan *plan = &tree->rows.plan;
    const bool gaps = item >= plan->lowest && item <= plan->highest;
    return ts_fail(error, "%s: entry %" PRId64 " has item %" PRId64 ", %s %" PRId64 "..%" PRId64, name, entry, item,
                   gaps ? "which is not among the tree's item ids in" : "but the tree's items are", plan->lowest,
                   plan->highest);
}

void ts_tree_travel(const ts_tree *tree, ts_span rows, void *ids, int width)
{
    const int32_t *places = tree->paths + rows.first * tree->layers;
    for (int64_t row = 0, i = 0; row < rows.count; row++)
        for (int layer = 0; layer < tree->layers; layer++, i++) {
            const int64_t id = ts_tree_id(tree, layer, places[i]);
            if (width == 4)
                ((int32_t *)ids)[i] = (int32_t)id;
            else
                ((int64_t *)ids)[i] = id;
        }
}
