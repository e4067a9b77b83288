#include "app/tree_source.h"

ts_status ts_tree_argument_load(ts_tree_options *options, const ts_run *run, int parts, ts_buffer *block,
                                ts_error *error)
{
    if (run->input_count > 0 && (options->tree || options->layers || options->travel))
        return ts_usage(error, "%s is the tree, so --tree, --layers and --travel cannot be given too", run->inputs[0]);
    if (run->input_count > 0)
        options->tree = run->inputs[0];
    return ts_tree_options_load(options, parts, block, error);
}

ts_status ts_tree_options_link(const ts_tree_options *options, const ts_buffer *tree_block, ts_buffer *links_block,
                               ts_error *error)
{
    const ts_tree tree = ts_tree_view(tree_block);
    return ts_links_pack(links_block, &tree, error) ? ts_error_at(error, "%s", ts_tree_options_name(options)) : TS_OK;
}
