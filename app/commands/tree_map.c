#include "app/cli/command.h"
#include "app/cli/shared_options.h"
#include "app/jobs/tree/tree.h"

#define AT(member) offsetof(ts_tree_map_options, member)

static const ts_option flags[] = {
    {"layer", "L", TS_OPTION_INTEGER, AT(layer),
     "Give the ancestors in this layer, counted from 1 below the root, in place of the leaves", .low = 1,
     .high = TS_MAX_LAYERS},
    {0},
};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    ts_tree_map_options *options = parsed;
    options->input = call->inputs[0];
    if (ts_check_tree_flags(&options->tree, NULL, error))
        return TS_INVALID;
    return ts_run_job(&call->runner, &ts_tree_map_job, options, error);
}

const ts_command ts_tree_map_command = {
    .name = "tree map",
    .arguments = "INPUT -o OUT --tree TREE",
    .summary = "Turn items into their leaves, or their ancestors in a layer",
    .example = "treeslice tree map examples.h5:/history --tree tree.h5 -o history.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .options_bytes = sizeof(ts_tree_map_options),
    .options = {{ts_tree_flags, AT(tree)}, {flags}, {ts_assume_flags, AT(assumed)}},
    .run = run,
};
