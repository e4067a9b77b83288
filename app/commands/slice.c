#include "app/jobs/slice/slice.h"
#include "app/cli/command.h"
#include "app/cli/shared_options.h"

#define AT(member) offsetof(ts_slice_options, member)

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    ts_slice_options *options = parsed;
    options->input = call->inputs[0];
    if (ts_check_selection_flags(&options->selection, error))
        return TS_INVALID;
    return ts_run_job(&call->runner, &ts_slice_job, options, error);
}

const ts_command ts_slice_command = {
    .name = "slice",
    .arguments = "INPUT -o OUT",
    .summary = "Cut ranges or lists of indices from a sparse, dense or ragged tensor",
    .example = "treeslice slice clicks.h5 --select ':,0:7,:' -o week.h5\n"
               "treeslice slice cells.h5ad --take 0=keep.npy --select ':,:2000' -o some.h5ad",
    .min_inputs = 1,
    .max_inputs = 1,
    .options_bytes = sizeof(ts_slice_options),
    .options = {{ts_selection_flags, AT(selection)}, {ts_layout_flags, AT(layout)}, {ts_assume_flags, AT(assumed)}},
    .run = run,
};
