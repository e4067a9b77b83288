#include "core/tree/tree.h"

#include "core/base/c_locale.h"
#include "core/tree/paths.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { WHOLE_BYTES = 64 << 20 };

typedef enum { IDS, PATHS, ITEM_IDS, ITEM_SLOTS, WEIGHTS, CODES, EMBEDDINGS, SECTIONS } section;

/* The start of a block. */
typedef struct {
    int layers, id_width;
    int64_t items, nodes, root_id, branch, dim;
    int64_t layer_offset[TS_MAX_LAYERS + 1];
    int64_t first_id[TS_MAX_LAYERS];
    ts_path_table paths; /* without its arrays */
    ts_id_map_plan rows;
    uint32_t fingerprint;
    int64_t at[SECTIONS]; /* where each section starts; 0 if it is absent */
} tree_header;

static void *section_of(const ts_buffer *block, section which)
{
    const tree_header *header = block->data;
    return header->at[which] ? (char *)block->data + header->at[which] : NULL;
}

ts_tree ts_tree_view(const ts_buffer *block)
{
    const tree_header *header = block->data;
    const int64_t *item_ids = section_of(block, ITEM_IDS);
    ts_path_table paths = header->paths;
    ts_path_table_attach(&paths, section_of(block, PATHS));
    return (ts_tree){
        .layers = header->layers,
        .items = header->items,
        .nodes = header->nodes,
        .layer_offset = header->layer_offset,
        .first_id = header->first_id,
        .ids = {section_of(block, IDS), header->nodes, header->id_width},
        .paths = paths,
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

/* Checks the node ids, and sets up the look-up from id to index. */
static ts_status index_nodes(const ts_tree_arrays *arrays, ts_id_map *nodes, ts_buffer *slots, ts_error *error)
{
    const ts_integers ids = arrays->layer;
    int64_t repeat;
    if (ts_id_map_build(nodes, ids, slots, &repeat, error))
        return TS_FAILED;
    const int64_t lowest = nodes->plan.lowest;
    if (repeat >= 0) {
        const int64_t id = ts_integers_at(ids, repeat);
        return ts_fail(error, "%s: node %" PRId64 " is listed twice, in layer %" PRId64 " and in layer %" PRId64,
                       arrays->layer_name, id, ts_tree_layer_of(arrays, ts_id_map_find(nodes, id)),
                       ts_tree_layer_of(arrays, repeat));
    }
    if (lowest <= 0)
        return ts_fail(error,
                       "%s: layer %" PRId64 " has node %" PRId64 ", but ids below the root must be positive, "
                       "since 0 is padding (the root is in no layer)",
                       arrays->layer_name, ts_tree_layer_of(arrays, ts_id_map_find(nodes, lowest)), lowest);
    const int64_t root = ts_id_map_find(nodes, arrays->root_id);
    if (root >= 0)
        return ts_fail(error, "%s: node %" PRId64 " is listed twice, as the root and in layer %" PRId64,
                       arrays->layer_name, arrays->root_id, ts_tree_layer_of(arrays, root));
    return TS_OK;
}

static ts_status check_weights(const ts_tree_arrays *arrays, ts_error *error)
{
    for (int64_t i = 0; arrays->weights && i <= arrays->layer.count; i++)
        if (!isfinite(arrays->weights[i]) || arrays->weights[i] < 0)
            return ts_fail(error, "%s: node %" PRId64 " has weight %s, but weights are finite and not negative",
                           arrays->weights_name, i ? ts_integers_at(arrays->layer, i - 1) : arrays->root_id,
                           ts_format_float(arrays->weights[i]).text);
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

static tree_header describe(const ts_tree_arrays *arrays, const ts_id_map *nodes, ts_path_form form)
{
    tree_header header = {
        .layers = (int)arrays->layers,
        .id_width = nodes->plan.highest > INT32_MAX ? 8 : 4,
        .items = arrays->items,
        .nodes = arrays->layer.count,
        .root_id = arrays->root_id,
        .branch = arrays->branch,
        .dim = arrays->embeddings ? arrays->dim : 0,
        .paths =
            ts_path_table_plan(arrays->items, (int)arrays->layers, arrays->layer_offset, form, arrays->whole_bytes),
        .rows = {.form = TS_ID_MAP_RANGE, .highest = arrays->items - 1},
    };
    if (arrays->item_ids)
        header.rows = ts_id_map_choose((ts_integers){arrays->item_ids, arrays->items, 8});
    const int64_t *offset = arrays->layer_offset;
    for (int layer = 0; layer < header.layers; layer++) {
        header.layer_offset[layer + 1] = offset[layer + 1];
        header.first_id[layer] = nodes->plan.form == TS_ID_MAP_RANGE
                                     ? nodes->plan.lowest + offset[layer]
                                     : first_id_if_consecutive(arrays->layer, offset[layer], offset[layer + 1]);
    }
    return header;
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
        [PATHS] = ts_path_table_bytes(&header.paths),
        [ITEM_IDS] = arrays->item_ids ? header.items * 8 : 0,
        [ITEM_SLOTS] = header.rows.slots * 4,
        [WEIGHTS] = arrays->weights ? (header.nodes + 1) * 8 : 0,
        [CODES] = arrays->codes ? (header.nodes + 1) * 8 : 0,
        [EMBEDDINGS] = ts_size_multiply((header.nodes + 1) * 4, header.dim),
    };
    int64_t lines = ts_divide_up(sizeof header, 64) + 1; /* one more, for the 0 before IDS, which comes first */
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
    memset(base + header.at[IDS] - header.id_width, 0, (size_t)header.id_width);
    ts_convert(base + header.at[IDS], ts_type_signed(header.id_width), arrays->layer.data,
               ts_type_signed(arrays->layer.width), header.nodes);
    return TS_OK;
}

static ts_status index_items(const ts_buffer *block, const ts_tree_arrays *arrays, ts_error *error)
{
    const ts_tree tree = ts_tree_view(block);
    const int64_t repeat = ts_id_map_fill(tree.rows.plan, tree.rows.ids, section_of(block, ITEM_SLOTS));
    if (repeat < 0)
        return TS_OK;
    const int64_t item = ts_tree_item(&tree, repeat);
    return ts_fail(error, "%s: item %" PRId64 " is listed twice, in rows %" PRId64 " and %" PRId64,
                   arrays->item_ids_name, item, ts_tree_row(&tree, item), repeat);
}

/* Fails, and moves `form` on, if the paths need another. */
static ts_status fill(ts_buffer *block, const ts_tree_arrays *arrays, const ts_id_map *nodes, ts_path_form *form,
                      ts_error *error)
{
    uint32_t crc = ts_fingerprint_add(0, (ts_integers){arrays->layer_offset, arrays->layers + 1, 8});
    crc = ts_fingerprint_add(crc, arrays->layer);
    if (lay_out(block, describe(arrays, nodes, *form), arrays, error) || index_items(block, arrays, error))
        return TS_FAILED;
    tree_header *header = block->data;
    const ts_path_table paths = ts_tree_view(block).paths;
    if (ts_tree_pack_paths(arrays, nodes, header->first_id, &paths, &crc, form, error))
        return TS_FAILED;
    if (arrays->item_ids)
        crc = ts_fingerprint_add(crc, (ts_integers){arrays->item_ids, arrays->items, 8});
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
    named.whole_bytes = named.whole_bytes ? named.whole_bytes : WHOLE_BYTES;

    ts_id_map nodes;
    ts_buffer slots = {0};
    bool failed =
        check_sizes(&named, error) || index_nodes(&named, &nodes, &slots, error) || check_weights(&named, error);
    for (ts_path_form form = TS_PATHS_EVEN, needed = form; !failed && fill(block, &named, &nodes, &needed, error);
         form = needed)
        failed = needed == form;
    ts_buffer_free(&slots);
    return failed ? TS_FAILED : TS_OK;
}

int64_t ts_tree_rows(const ts_tree *tree, const int64_t *items, int64_t count, int32_t *rows)
{
    const ts_id_map map = tree->rows;
    for (int64_t i = 0; i < count; i++) {
        rows[i] = (int32_t)ts_id_map_find(&map, items[i]);
        if (rows[i] < 0)
            return i;
    }
    return -1;
}

ts_status ts_tree_refuse_item(const ts_tree *tree, const char *name, int64_t entry, int64_t item, ts_error *error)
{
    const ts_id_map_plan *plan = &tree->rows.plan;
    const bool gaps = item >= plan->lowest && item <= plan->highest;
    return ts_fail(error, "%s: entry %" PRId64 " has item %" PRId64 ", %s %" PRId64 "..%" PRId64, name, entry, item,
                   gaps ? "which is not among the tree's item ids in" : "but the tree's items are", plan->lowest,
                   plan->highest);
}

void ts_tree_travel(const ts_tree *tree, ts_span rows, void *ids, int width)
{
    for (int64_t row = 0, i = 0; row < rows.count; row++) {
        const ts_path path = ts_tree_path(tree, rows.first + row);
        for (int table = 1; table <= path.links; table++)
            ts_prefetch_path(&tree->paths, table,
                             rows.first + ts_min(row + ts_path_lead(table, path.links), rows.count - 1));
        for (int layer = 0; layer < tree->layers; layer++, i++)
            ts_integers_set(ids, width, i, ts_tree_id(tree, layer, ts_path_at(&path, layer)));
    }
}
