#include "app/cli/command.h"
#include "app/cli/shared_options.h"
#include "app/jobs/embedding/embedding.h"

#define AT(member) offsetof(ts_pool_options, member)

static const ts_option flags[] = {
    {"table", "INPUT", TS_OPTION_TEXT, AT(table), "The embedding table", .required = true},
    {"mode", "sum|mean", TS_OPTION_CHOICE, AT(mode), "How a bag's rows are combined", "sum"},
    {"positional-weights", "INPUT", TS_OPTION_TEXT, AT(positional),
     "A weight for each place in a bag, instead of the bags' own"},
    {"no-weights", NULL, TS_OPTION_FLAG, AT(no_weights), "Ignore the bags' weights, or a matrix's values"},
    {0},
};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    ts_pool_options *options = parsed;
    options->input = call->inputs[0];
    return ts_run_job(&call->runner, &ts_pool_job, options, error);
}

const ts_command ts_pool_command = {
    .name = "pool",
    .arguments = "INPUT -o OUT --table INPUT",
    .summary = "Sum or average each bag's rows of an embedding table",
    .example = "treeslice pool bags.h5 --table embeddings.npy --mode mean -o pooled.h5",
    .has_parts = true,
    .min_inputs = 1,
    .max_inputs = 1,
    .options_bytes = sizeof(ts_pool_options),
    .options = {{flags}, {ts_assume_flags, AT(assumed)}},
    .run = run,
};
