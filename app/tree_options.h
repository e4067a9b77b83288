/* The TREE of a command line: --tree, or --layers with --travel. */
#pragma once

#include "app/options.h"
#include "io/tree_file.h"

typedef struct {
    const char *tree, *layers, *travel;
} ts_tree_options;

extern const ts_option ts_tree_option_table[];

/* Reads the tree into a block, usually one of ts_run.shared; `parts` is as for ts_tree_read. For a job's load step. */
ts_status ts_tree_options_load(const ts_tree_options *options, int parts, ts_buffer *block, ts_error *error);
