/* What the commands on whole trees add to TREE: naming it as their argument, and finding its parents and children. */
#pragma once

#include "app/command.h"
#include "app/tree_options.h"
#include "core/links.h"

/* As ts_tree_options_load, with the command's argument, if it has one, in place of --tree. */
ts_status ts_tree_argument_load(ts_tree_options *options, const ts_run *run, int parts, ts_buffer *block,
                                ts_error *error);

/* Packs the links of the tree that was loaded into `tree_block`. */
ts_status ts_tree_options_link(const ts_tree_options *options, const ts_buffer *tree_block, ts_buffer *links_block,
                               ts_error *error);

/* The type that outputs hold a tree's node ids in. */
static inline ts_type ts_tree_id_type(const ts_tree *tree)
{
    return (ts_type){TS_SIGNED, tree->ids.width, false};
}

/* For messages. */
static inline const char *ts_tree_options_name(const ts_tree_options *options)
{
    return options->tree ? options->tree : options->travel;
}
