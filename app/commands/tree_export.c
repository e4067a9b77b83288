#include "app/cli/command.h"
#include "app/cli/shared_options.h"
#include "app/jobs/tree/tree.h"

#define AT(member) offsetof(ts_tree_export_options, member)

static const ts_option flags[] = {
    {"format", "paddle|paddle-pb|xdl-pb|torcheasyrec", TS_OPTION_CHOICE, AT(format),
     "A folder of Paddle's arrays, a .pb file for Paddle's TreeIndex or for XDL, or a folder of TorchEasyRec's tables",
     .required = true},
    {0},
};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    ts_tree_export_options *options = parsed;
    if (ts_check_tree_flags(&options->tree, call->input_count ? call->inputs[0] : NULL, error))
        return TS_INVALID;
    return ts_run_serial(&call->runner, ts_tree_export, options, error);
}

const ts_command ts_tree_export_command = {
    .name = "tree export",
    .arguments = "TREE -o OUT --format paddle|paddle-pb|xdl-pb|torcheasyrec",
    .summary = "Write a tree for Paddle, XDL or TorchEasyRec",
    .example = "treeslice tree export tree.h5 --format paddle -o tree_files\n"
               "treeslice tree export tree.h5 --format xdl-pb -o tree.pb",
    .max_inputs = 1,
    .kind = TS_WRITES_OTHER,
    .options_bytes = sizeof(ts_tree_export_options),
    .options = {{ts_tree_flags, AT(tree)}, {flags}},
    .run = run,
};
