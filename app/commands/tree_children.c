#include "app/cli/command.h"
#include "app/cli/shared_options.h"
#include "app/jobs/tree/tree.h"

#define AT(member) offsetof(ts_tree_children_options, member)

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    ts_tree_children_options *options = parsed;
    options->input = call->inputs[0];
    if (ts_check_tree_flags(&options->tree, NULL, error))
        return TS_INVALID;
    return ts_run_job(&call->runner, &ts_tree_children_job, options, error);
}

const ts_command ts_tree_children_command = {
    .name = "tree children",
    .arguments = "INPUT -o OUT --tree TREE",
    .summary = "List nodes' children and mark the leaves, as Paddle's tdm_child does",
    .example = "treeslice tree children nodes.npy --tree tree.h5 -o children.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .options_bytes = sizeof(ts_tree_children_options),
    .options = {{ts_tree_flags, AT(tree)}},
    .run = run,
};
