/* Reading the items that a tree is built of, and embeddings for a tree's nodes. Each table comes out checked. */
#pragma once

#include "core/tree/item_table.h"
#include "core/tree/tree.h"
#include "io/fs/inputs.h"

/* The items of events or training examples, with their categories and counts if they have them. */
ts_status ts_item_table_read_events(ts_item_table *table, ts_inputs *inputs, const char *input, ts_error *error);

/* Items and their vectors, from one of:
 * - text, with `id,v1,v2,...` on each line;
 * - a .npy file or an HDF5 dataset, whose ids are the list `ids` if that is not NULL, or else any `item_ids` beside it;
 * - a tree, whose leaves give their embeddings and weights. */
ts_status ts_item_table_read_vectors(ts_item_table *table, ts_inputs *inputs, const char *input, const char *ids,
                                     ts_error *error);

/* Reads a matrix with a row for each of a tree's nodes, the root first, as float32. */
ts_status ts_node_embeddings_read(ts_buffer *to, const ts_tree *tree, ts_inputs *inputs, const char *input,
                                  ts_error *error);

/* Makes a view of a tree show those embeddings in place of its own, unless the buffer is empty. */
void ts_node_embeddings_attach(ts_tree *tree, const ts_buffer *embeddings);
