#include "app/cli/command.h"
#include "app/cli/shared_options.h"
#include "app/jobs/tree/tree.h"

#define AT(member) offsetof(ts_tree_reassign_options, member)

static const ts_option flags[] = {
    {"ids", "INPUT", TS_OPTION_TEXT, AT(queries.ids), "The item of each row of a matrix of summed queries"},
    {"embeddings", "INPUT", TS_OPTION_TEXT, AT(embeddings),
     "Use and store these node embeddings: the root's, then in layer order"},
    {"gap", "D", TS_OPTION_INTEGER, AT(gap), "Layers to decide at once; by default as many as offer 8 nodes", .low = 1,
     .high = TS_MAX_LAYERS},
    {0},
};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    ts_tree_reassign_options *options = parsed;
    options->queries.input = call->inputs[0];
    if (ts_check_tree_flags(&options->tree, NULL, error))
        return TS_INVALID;
    return ts_run_job(&call->runner, &ts_tree_reassign_job, options, error);
}

const ts_command ts_tree_reassign_command = {
    .name = "tree reassign",
    .arguments = "INPUT -o OUT --tree TREE",
    .summary = "Move items to the leaves that a model prefers, as JTM does",
    .example = "treeslice tree reassign query_sums.npy --ids ids.npy --tree trained.h5 -o learned.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .options_bytes = sizeof(ts_tree_reassign_options),
    .options = {{ts_tree_flags, AT(tree)}, {flags}},
    .run = run,
};
