/* The TREE of a command line: --tree, or --layers with --travel. */
#pragma once

#include "app/jobs/job.h"
#include "core/tree/topology.h"
#include "io/tree/tree_file.h"

typedef struct {
    const char *tree, *layers, *travel;
} ts_tree_options;

extern const ts_option ts_tree_option_table[];

/* Reads the tree into a block, usually one of ts_run.shared; `parts` is as for ts_tree_read. For a job's load step. */
ts_status ts_tree_options_load(ts_inputs *inputs, const ts_tree_options *options, int parts, ts_buffer *block,
                               ts_error *error);

/* As ts_tree_options_load, with the command's argument, if it has one, in place of --tree. */
ts_status ts_tree_argument_load(ts_tree_options *options, const ts_run *run, int parts, ts_buffer *block,
                                ts_error *error);

/* Packs the links of the tree that was loaded into `tree_block`. */
ts_status ts_tree_options_link(const ts_tree_options *options, const ts_buffer *tree_block, ts_buffer *links_block,
                               ts_error *error);

/* For messages. */
static inline const char *ts_tree_options_name(const ts_tree_options *options)
{
    return options->tree ? options->tree : options->travel;
}
