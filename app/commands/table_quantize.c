#include "app/cli/command.h"
#include "app/jobs/embedding/embedding.h"

#define AT(member) offsetof(ts_quantize_options, member)

static const ts_option flags[] = {
    {"bits", "8|4|2", TS_OPTION_CHOICE, AT(bits), "Bits of each value", .codes = (const int[]){8, 4, 2},
     .required = true},
    {0},
};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    ts_quantize_options *options = parsed;
    options->input = call->inputs[0];
    return ts_run_job(&call->runner, &ts_table_quantize_job, options, error);
}

const ts_command ts_table_quantize_command = {
    .name = "table quantize",
    .arguments = "INPUT -o OUT --bits 8|4|2",
    .summary = "Quantise an embedding table to FBGEMM's fused rows",
    .example = "treeslice table quantize embeddings.npy --bits 4 -o table.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .options_bytes = sizeof(ts_quantize_options),
    .options = {{flags}},
    .run = run,
};
