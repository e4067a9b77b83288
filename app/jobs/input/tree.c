#include "app/jobs/input/tree.h"

#include "io/tree/paddle_read.h"

ts_status ts_tree_source_load(ts_inputs *inputs, const ts_tree_source *source, int parts, ts_buffer *block,
                              ts_error *error)
{
    if (source->tree)
        return ts_tree_read(block, inputs, source->tree, parts, error);
    return ts_tree_read_paddle(block, inputs, &(ts_paddle_files){source->layers, source->travel}, error);
}

ts_status ts_tree_source_ids(ts_inputs *inputs, const ts_tree_source *source, ts_ids *ids, ts_error *error)
{
    return source->tree ? ts_tree_ids_open(ids, inputs, source->tree, error) : TS_OK;
}

ts_status ts_tree_source_link(const ts_tree_source *source, const ts_buffer *tree_block, ts_buffer *topology_block,
                              ts_error *error)
{
    const ts_tree tree = ts_tree_view(tree_block);
    return ts_topology_pack(topology_block, &tree, error) ? ts_error_at(error, "%s", ts_tree_source_name(source))
                                                          : TS_OK;
}
