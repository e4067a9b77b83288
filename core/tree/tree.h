/* A checked tree: one flat block without pointers, which a node's ranks can share, and a borrowed view of it.
 *
 * In code, layers count from 0, the one below the root; in messages and files they count from 1. A node's *index* is
 * its position in `ids`, and its *place* is its position within its layer. An item's *row* is its row of `travel`. */
#pragma once

#include "core/algo/id_map.h"
#include "core/tree/arrays.h"
#include "core/tree/path_table.h"

typedef struct {
    int layers;
    int64_t items, nodes;        /* each below 2^31; the root is not counted */
    const int64_t *layer_offset; /* layers + 1; no layer is empty */
    const int64_t *first_id;     /* for each layer, its first id if its ids are consecutive, and otherwise 0 */
    ts_integers ids;             /* distinct and positive; int32 if all fit. At index -1 is padding's 0. */
    ts_path_table paths;
    const int64_t *item_ids; /* distinct; NULL if an item is its row */
    ts_id_map rows;          /* for ts_tree_row */
    int64_t root_id, branch;
    const double *weights; /* [1 + nodes], finite and not negative; NULL if absent, like the next two */
    const int64_t *codes;
    const float *embeddings; /* [1 + nodes, dim] */
    int64_t dim;
    uint32_t fingerprint;
} ts_tree;

/* Checks the arrays and packs them into `block`, in parallel. Like Paddle, it takes each layer of a path by
 * itself: padding may stand anywhere, and two paths need not agree on a node's parent. */
ts_status ts_tree_pack(ts_buffer *block, const ts_tree_arrays *arrays, ts_error *error);

/* Valid until the block moves. */
ts_tree ts_tree_view(const ts_buffer *block);

static inline int64_t ts_tree_layer_size(const ts_tree *tree, int layer)
{
    return tree->layer_offset[layer + 1] - tree->layer_offset[layer];
}

static inline ts_path ts_tree_path(const ts_tree *tree, int64_t row)
{
    return ts_path_of(&tree->paths, row);
}

static inline int32_t ts_tree_place(const ts_tree *tree, int64_t row, int layer)
{
    return ts_path_table_at(&tree->paths, row, layer);
}

/* The type that outputs hold a tree's node ids in. */
static inline ts_type ts_tree_id_type(const ts_tree *tree)
{
    return ts_type_signed(tree->ids.width);
}

/* The id of the node at a place of a layer; 0 for TS_PADDING. */
static inline int64_t ts_tree_id(const ts_tree *tree, int layer, int64_t place)
{
    return place == TS_PADDING ? 0 : ts_integers_at(tree->ids, tree->layer_offset[layer] + place);
}

static inline int64_t ts_tree_item(const ts_tree *tree, int64_t row)
{
    return tree->item_ids ? tree->item_ids[row] : row;
}

/* An item's row, or -1 if the tree lacks it. */
static inline int64_t ts_tree_row(const ts_tree *tree, int64_t item)
{
    return ts_id_map_find(&tree->rows, item);
}

/* Writes each item's row. Returns the index of the first item that the tree lacks, or -1. */
int64_t ts_tree_rows(const ts_tree *tree, const int64_t *items, int64_t count, int32_t *rows);

/* Fails with "`name`: entry 8123 has item 7390, but the tree's items are 0..7389". */
ts_status ts_tree_refuse_item(const ts_tree *tree, const char *name, int64_t entry, int64_t item, ts_error *error);

/* Writes a span of rows of `travel` as node ids of `width` bytes, which is at least that of `ids`. */
void ts_tree_travel(const ts_tree *tree, ts_span rows, void *ids, int width);
