#include "app/cli/command.h"
#include "app/cli/shared_options.h"
#include "app/jobs/ragged/lod.h"

#define AT(member) offsetof(ts_lod_options, member)

static const ts_option flags[] = {
    {"to", "offsets|lengths|absolute", TS_OPTION_CHOICE, AT(forms), "The form to write every level in",
     .codes = ts_level_form_bits, .required = true},
    {0},
};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    ts_lod_options *options = parsed;
    options->inputs = call->inputs;
    options->input_count = call->input_count;
    return ts_run_job(&call->runner, &ts_lod_convert_job, options, error);
}

const ts_command ts_lod_convert_command = {
    .name = "lod convert",
    .arguments = "INPUT -o OUT --to offsets|lengths|absolute",
    .summary = "Rewrite the levels of a ragged tensor in another form",
    .example = "treeslice lod convert sessions.h5 --to lengths -o lengths.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .options_bytes = sizeof(ts_lod_options),
    .options = {{flags}},
    .run = run,
};
