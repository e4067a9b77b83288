#include "app/cli/command.h"
#include "app/cli/shared_options.h"
#include "app/jobs/tree/tree.h"

#define AT(member) offsetof(ts_retrieve_options, member)

static const ts_option flags[] = {
    {"top", "K", TS_OPTION_INTEGER, AT(top), "Items to find for each query", .low = 1, .high = 1 << 24,
     .required = true},
    {"beam", "N", TS_OPTION_INTEGER, AT(beam), "Nodes kept in each layer (default: K)", .low = 1, .high = INT64_MAX},
    {"metric", "dot|distance", TS_OPTION_CHOICE, AT(metric),
     "Rank by the highest inner product, or by the lowest squared distance", "dot"},
    {"truth", "INPUT", TS_OPTION_TEXT, AT(truth),
     "Each query's relevant items, for recall, precision, hit rate and NDCG"},
    {"exclude", "INPUT", TS_OPTION_TEXT, AT(exclude),
     "Items to leave out for each query, such as a test file's seen ones"},
    {"embeddings", "INPUT", TS_OPTION_TEXT, AT(embeddings),
     "Node embeddings in place of the tree's: the root's, then in layer order"},
    {0},
};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    ts_retrieve_options *options = parsed;
    options->input = call->inputs[0];
    options->beam = options->beam ? options->beam : options->top;
    if (ts_check_tree_flags(&options->tree, NULL, error))
        return TS_INVALID;
    return ts_run_job(&call->runner, &ts_retrieve_job, options, error);
}

const ts_command ts_retrieve_command = {
    .name = "retrieve",
    .arguments = "INPUT -o OUT --tree TREE --top K",
    .summary = "Find each query vector's best items by beam search",
    .example = "treeslice retrieve queries.npy --tree tree.h5 --top 50 --exclude test.h5 --truth test.h5 -o found.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .options_bytes = sizeof(ts_retrieve_options),
    .options = {{ts_tree_flags, AT(tree)}, {flags}},
    .run = run,
};
