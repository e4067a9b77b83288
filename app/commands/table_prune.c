#include "app/cli/command.h"
#include "app/jobs/embedding/embedding.h"

#define AT(member) offsetof(ts_prune_options, member)

static const ts_option flags[] = {
    {"mapping", "INPUT", TS_OPTION_TEXT, AT(mapping), "Each row's new number, or -1 to drop it", .required = true},
    {0},
};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    ts_prune_options *options = parsed;
    options->input = call->inputs[0];
    return ts_run_job(&call->runner, &ts_table_prune_job, options, error);
}

const ts_command ts_table_prune_command = {
    .name = "table prune",
    .arguments = "INPUT -o OUT --mapping INPUT",
    .summary = "Drop rows of an embedding table, and keep the mapping with it",
    .example = "treeslice table prune table.h5 --mapping mapping.npy -o pruned.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .options_bytes = sizeof(ts_prune_options),
    .options = {{flags}},
    .run = run,
};
