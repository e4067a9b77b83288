/* Trees in files: our own HDF5 layout (tree_hdf5.c) and Paddle's arrays (tree_paddle.c). Each reader checks the tree
 * and packs it into a block for ts_tree_view. */
#pragma once

#include "core/tree/tree.h"
#include "io/array/list.h"
#include "io/output/output.h"

/* The optional parts to load, if the file has them. */
enum { TS_TREE_WEIGHTS = 1, TS_TREE_CODES = 2, TS_TREE_EMBEDDINGS = 4, TS_TREE_EVERYTHING = 7 };

/* Reads "FILE", "FILE:/path" or a folder, in whichever format it is. */
ts_status ts_tree_read(ts_buffer *block, const char *input, int parts, ts_error *error);

/* Whether an input is a folder or is named *.pb, for a command that takes other things than trees too. */
bool ts_is_exported_tree(const char *input);

/* Whether a node is a tree; whether it is the samples that were drawn from one. */
bool ts_is_tree(const ts_node *node);
bool ts_is_samples(const ts_node *node);

ts_status ts_tree_read_hdf5(ts_buffer *block, const ts_node *node, int parts, ts_error *error);

/* Paddle's files by name. The last two may be NULL. */
typedef struct {
    const char *layers, *travel, *item_ids, *embeddings;
} ts_paddle_files;

ts_status ts_tree_read_paddle(ts_buffer *block, const ts_paddle_files *files, ts_error *error);

/* Finds layer_list.txt, travel_list.npy or .txt, and any item_ids.npy and tree_emb.npy in a folder. */
ts_status ts_tree_read_folder(ts_buffer *block, const char *folder, int parts, ts_error *error);

/* For readers: packs `arrays` with the paths of `travel` and, if it is open, the ids of `item_ids`. */
ts_status ts_tree_pack_lists(ts_buffer *block, ts_tree_arrays arrays, const ts_list *travel, const ts_list *item_ids,
                             ts_error *error);

/* Declares a whole tree as the output's object. `travel` gets its paths as node ids; it and the tree's block are
 * borrowed until the job's close step. */
ts_status ts_tree_declare(ts_output *output, const ts_tree *tree, ts_buffer *travel, ts_error *error);
