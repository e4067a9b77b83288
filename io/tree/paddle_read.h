/* Reading a tree from the arrays that Paddle's tdm_sampler takes. */
#pragma once

#include "io/tree/pack.h"

/* Paddle's files by name. The last two may be NULL. */
typedef struct {
    const char *layers, *travel, *item_ids, *embeddings;
} ts_paddle_files;

ts_status ts_tree_read_paddle(ts_buffer *block, ts_inputs *inputs, const ts_paddle_files *files, ts_error *error);

/* Finds layer_list.txt, travel_list.npy or .txt, and any item_ids.npy and tree_emb.npy in a folder. */
ts_status ts_tree_read_folder(ts_buffer *block, ts_inputs *inputs, const char *folder, int parts, ts_error *error);
