/* Adding items to a tree without disturbing a model that was trained on it.
 *
 * Each new item gets a leaf in the last layer, beside old items that are like it. The new leaves come after every old
 * node, in ids and in numbers, and the new items' rows after every old row, both in the order of the items' ids. */
#pragma once

#include "core/tree/build.h"
#include "core/tree/topology.h"

typedef struct {
    /* By vectors, the old items lie at their leaves' embeddings, unless `items` puts some of them elsewhere or the tree
     * has none of that width: then `items` must have vectors for half of them. By category, it gives theirs too. */
    ts_tree_method method;
    int64_t max_children; /* of a parent that takes a leaf; 0 for twice the mean, rounded up */
    bool reweight;        /* old items that are among `items` take their counts too */
} ts_insert_options;

/* Starts zeroed. */
typedef struct {
    ts_buffer block;      /* the new tree, for ts_tree_view */
    ts_buffer start_rows; /* int64, for each new leaf: the number of the old sibling to copy a trained row from */
    int64_t added;
    int64_t unrelated;     /* new items whose category no old item has */
    int64_t most_children; /* that a node above the last layer now has */
    double drift;          /* the share of the items that would have to move to balance the worst layer */
} ts_insertion;

void ts_insertion_free(ts_insertion *insertion);

/* Adds those of a checked table's items that the tree lacks. The table is only read, so it may borrow its arrays. */
ts_status ts_tree_insert(ts_insertion *insertion, const ts_tree *tree, const ts_topology *topology,
                         const ts_item_table *items, const ts_insert_options *options, ts_error *error);
