#include "app/cli/tree_options.h"

#include "io/tree/paddle_read.h"

const ts_option ts_tree_option_table[] = {
    {"tree", "TREE", TS_OPTION_TEXT, offsetof(ts_tree_options, tree),
     "The tree: HDF5, .pb, or a folder of Paddle's tree files"},
    {"layers", "FILE", TS_OPTION_TEXT, offsetof(ts_tree_options, layers),
     "Instead of --tree: Paddle's layer_list.txt, a line of node ids for each layer"},
    {"travel", "FILE", TS_OPTION_TEXT, offsetof(ts_tree_options, travel),
     "With --layers: Paddle's travel_list.npy or .txt, a path for each item"},
    {0},
};

ts_status ts_tree_options_load(ts_inputs *inputs, const ts_tree_options *options, int parts, ts_buffer *block,
                               ts_error *error)
{
    if (options->tree && (options->layers || options->travel))
        return ts_invalid(error, "give either --tree, or --layers with --travel, but not both");
    if (options->tree)
        return ts_tree_read(block, inputs, options->tree, parts, error);
    if (!options->layers || !options->travel)
        return ts_invalid(error, "a tree is needed: give --tree, or both --layers and --travel");
    return ts_tree_read_paddle(block, inputs, &(ts_paddle_files){options->layers, options->travel}, error);
}

ts_status ts_tree_argument_load(ts_tree_options *options, const ts_run *run, int parts, ts_buffer *block,
                                ts_error *error)
{
    if (run->argument_count > 0 && (options->tree || options->layers || options->travel))
        return ts_invalid(error, "%s is the tree, so --tree, --layers and --travel cannot be given too",
                          run->arguments[0]);
    if (run->argument_count > 0)
        options->tree = run->arguments[0];
    return ts_tree_options_load(run->inputs, options, parts, block, error);
}

ts_status ts_tree_options_link(const ts_tree_options *options, const ts_buffer *tree_block, ts_buffer *links_block,
                               ts_error *error)
{
    const ts_tree tree = ts_tree_view(tree_block);
    return ts_topology_pack(links_block, &tree, error) ? ts_error_at(error, "%s", ts_tree_options_name(options))
                                                       : TS_OK;
}
