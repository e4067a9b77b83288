/* Reading the tree that a job is given. */
#pragma once

#include "core/tree/topology.h"
#include "io/tree/tree_file.h"

/* Either `tree`, or Paddle's two files. */
typedef struct {
    const char *tree, *layers, *travel;
} ts_tree_source;

/* Reads the tree into a block; `parts` is as for ts_tree_read. For a job's load step. */
ts_status ts_tree_source_load(ts_inputs *inputs, const ts_tree_source *source, int parts, ts_buffer *block,
                              ts_error *error);

/* Opens the ids of that tree's items. */
ts_status ts_tree_source_ids(ts_inputs *inputs, const ts_tree_source *source, ts_ids *ids, ts_error *error);

/* Packs the topology of the tree that was loaded into `tree_block`. */
ts_status ts_tree_source_link(const ts_tree_source *source, const ts_buffer *tree_block, ts_buffer *topology_block,
                              ts_error *error);

static inline bool ts_tree_source_given(const ts_tree_source *source)
{
    return source->tree || source->layers || source->travel;
}

/* For messages. */
static inline const char *ts_tree_source_name(const ts_tree_source *source)
{
    return source->tree ? source->tree : source->travel;
}
