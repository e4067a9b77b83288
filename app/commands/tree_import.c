#include "app/cli/command.h"
#include "app/cli/shared_options.h"
#include "app/jobs/tree/tree.h"

#define AT(member) offsetof(ts_tree_import_options, member)

static const ts_option flags[] = {
    {"embeddings", "INPUT", TS_OPTION_TEXT, AT(embeddings),
     "Give the nodes these embeddings: the root's, then in layer order"},
    {0},
};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    ts_tree_import_options *options = parsed;
    if (ts_check_tree_flags(&options->tree, call->input_count ? call->inputs[0] : NULL, error))
        return TS_INVALID;
    return ts_run_job(&call->runner, &ts_tree_import_job, options, error);
}

const ts_command ts_tree_import_command = {
    .name = "tree import",
    .arguments = "TREE -o OUT",
    .summary = "Convert Paddle's, XDL's or TorchEasyRec's tree to HDF5",
    .example = "treeslice tree import tree.pb -o tree.h5\n"
               "treeslice tree import tree.h5 --embeddings nodes.npy -o trained.h5",
    .max_inputs = 1,
    .options_bytes = sizeof(ts_tree_import_options),
    .options = {{ts_tree_flags, AT(tree)}, {flags}},
    .run = run,
};
