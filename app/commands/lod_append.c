#include "app/cli/command.h"
#include "app/cli/shared_options.h"
#include "app/jobs/ragged/lod.h"

#include <limits.h>

#define AT(member) offsetof(ts_lod_options, member)

static const ts_option flags[] = {
    {"to", "offsets|lengths|absolute", TS_OPTION_CHOICE, AT(forms),
     "The form to write every level in (default: as in the first input)", .codes = ts_level_form_bits},
    {0},
};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    ts_lod_options *options = parsed;
    options->inputs = call->inputs;
    options->input_count = call->input_count;
    return ts_run_job(&call->runner, &ts_lod_append_job, options, error);
}

const ts_command ts_lod_append_command = {
    .name = "lod append",
    .arguments = "INPUT INPUT... -o OUT",
    .summary = "Join ragged tensors or bags, one after another",
    .example = "treeslice lod append monday.h5 tuesday.h5 -o both.h5",
    .min_inputs = 2,
    .max_inputs = INT_MAX,
    .options_bytes = sizeof(ts_lod_options),
    .options = {{flags}},
    .run = run,
};
