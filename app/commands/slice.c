#include "app/jobs/slice/slice.h"
#include "app/cli/command.h"
#include "app/cli/shared_options.h"

#define AT(member) offsetof(ts_slice_options, member)

static const ts_option cell_flags[] = {
    {"names", "AXIS=FILE", TS_OPTION_AXIS_INPUTS, AT(annotations.names),
     "Names of cells or genes, one a line; any AXIS may be obs or var"},
    {"where", "TEST", TS_OPTION_TEXTS, AT(annotations.where),
     "Keep the cells or genes that pass: 'obs.type=B,T', 'var.n_cells>=3'; may be repeated"},
    {"split-by", "obs.COLUMN", TS_OPTION_TEXT, AT(split_by), "Write a folder with VALUE.h5ad for each value"},
    {"drop", "ELEMENT", TS_OPTION_TEXTS, AT(drop),
     "Leave an element out of an .h5ad: raw, obsm/X_pca; may be repeated"},
    {0},
};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    ts_slice_options *options = parsed;
    options->input = call->inputs[0];
    if (ts_check_selection_flags(&options->selection, error))
        return TS_INVALID;
    return ts_run_job(&call->runner, options->split_by ? &ts_split_job : &ts_slice_job, options, error);
}

const ts_command ts_slice_command = {
    .name = "slice",
    .arguments = "INPUT -o OUT",
    .summary = "Cut part of a sparse, dense or ragged tensor, or of a single-cell file",
    .example = "treeslice slice clicks.h5 --select ':,0:7,:' -o week.h5\n"
               "treeslice slice cells.h5ad --where 'obs.type=B,T' --names var=genes.txt -o some.h5ad",
    .has_parts = true,
    .min_inputs = 1,
    .max_inputs = 1,
    .options_bytes = sizeof(ts_slice_options),
    .options = {{ts_selection_flags, AT(selection)},
                {cell_flags, 0},
                {ts_layout_flags, AT(layout)},
                {ts_assume_flags, AT(assumed)}},
    .run = run,
};
