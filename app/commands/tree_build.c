#include "app/cli/command.h"
#include "app/jobs/tree/tree.h"

#include <inttypes.h>

#define AT(member) offsetof(ts_tree_build_options, member)

static const ts_option flags[] = {
    {"method", "category|kmeans", TS_OPTION_CHOICE, AT(method),
     "Group the items of events by category, or cluster item embeddings", .required = true},
    {"branch", "B|B,B,...", TS_OPTION_INTEGERS, AT(branch),
     "The most children that a node has; or for each layer from the top, the last repeating", "2",
     .high = TS_MAX_BALANCED_LAYERS},
    {"ids", "INPUT", TS_OPTION_TEXT, AT(items.ids), "The item of each row of a matrix of embeddings"},
    {"counts", "INPUT", TS_OPTION_TEXT, AT(items.counts),
     "Take the items' weights from these training examples or events"},
    {"embeddings", "INPUT", TS_OPTION_TEXT, AT(items.embeddings),
     "Item embeddings for a tree by category, to average into its nodes"},
    {0},
};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    ts_tree_build_options *options = parsed;
    options->items.input = call->inputs[0];
    for (int i = 0; i < options->branch.count; i++)
        if (options->branch.value[i] < 2 || options->branch.value[i] > TS_MAX_BRANCH)
            return ts_invalid(error, "--branch: is %" PRId64 ", but must be in 2..%d", options->branch.value[i],
                              TS_MAX_BRANCH);
    if (ts_item_source_check(&options->items, options->method, error))
        return TS_INVALID;
    return ts_run_job(&call->runner, &ts_tree_build_job, options, error);
}

const ts_command ts_tree_build_command = {
    .name = "tree build",
    .arguments = "INPUT -o OUT --method category|kmeans",
    .summary = "Build a balanced tree by category or by k-means",
    .example = "treeslice tree build train.h5 --method category -o tree.h5\n"
               "treeslice tree build items.npy --method kmeans --ids ids.npy --counts train.h5 -o tree.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .options_bytes = sizeof(ts_tree_build_options),
    .options = {{flags}},
    .run = run,
};
