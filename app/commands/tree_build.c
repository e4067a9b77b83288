#include "app/cli/command.h"
#include "app/jobs/tree/tree.h"

#define AT(member) offsetof(ts_tree_build_options, member)

static const ts_option flags[] = {
    {"method", "category|kmeans", TS_OPTION_CHOICE, AT(method),
     "Group the items of events by category, or cluster item embeddings", .required = true},
    {"branch", "B", TS_OPTION_INTEGER, AT(branch), "The most children that a node has", "2", 2, TS_MAX_BRANCH},
    {"ids", "INPUT", TS_OPTION_TEXT, AT(ids), "The item of each row of a matrix of embeddings"},
    {"counts", "INPUT", TS_OPTION_TEXT, AT(counts), "Take the items' weights from these training examples or events"},
    {"embeddings", "INPUT", TS_OPTION_TEXT, AT(embeddings),
     "Item embeddings for a tree by category, to average into its nodes"},
    {0},
};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    ts_tree_build_options *options = parsed;
    options->input = call->inputs[0];
    if (options->method == TS_BY_KMEANS && options->embeddings)
        return ts_invalid(error, "--embeddings is for --method category; k-means takes its embeddings as INPUT");
    if (options->method == TS_BY_CATEGORY && options->ids && !options->embeddings)
        return ts_invalid(error, "--ids names the rows of --embeddings, which is not given");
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
