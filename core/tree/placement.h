/* Choosing where new items go. Private to insert.c. */
#pragma once

#include "core/algo/radix_sort.h"
#include "core/tree/item_table.h"
#include "core/tree/topology.h"

typedef struct {
    const ts_tree *tree;
    const ts_topology *topology;
    const ts_item_table *items;
    const int32_t *sources; /* by the tree's row: the same item's row of `items`, or -1 */
    const ts_pair *added;   /* each new item's id, and its row of `items` */
    int64_t count;          /* of them */

    int64_t *room;     /* by number, above the last layer: how many more leaves fit below a node */
    int64_t *siblings; /* the result: for each new item, an old leaf of the parent that takes it */
} ts_placement;

/* The number of the first node in the last layer. */
static inline int64_t ts_last_layer_start(const ts_tree *tree)
{
    return 1 + tree->layer_offset[tree->layers - 1];
}

/* Beside the nearest old item under the nearest parent with room, as far as a beam search finds it. Old items lie at
 * their leaves' embeddings, or else at their vectors in `items`. */
ts_status ts_place_by_vector(const ts_placement *placement, bool at_embeddings, ts_error *error);

/* Over the parents of the category's old items in turn, the emptiest first, and then over the nearest with room.
 * Counts the new items whose category has no old ones. */
ts_status ts_place_by_category(const ts_placement *placement, int64_t *unrelated, ts_error *error);
