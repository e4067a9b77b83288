#include "app/jobs/sample/sample.h"
#include "app/cli/command.h"
#include "app/cli/shared_options.h"

#include <inttypes.h>

typedef struct {
    ts_sample_options job;
    const char *seed;
} sample_flags;

#define AT(member) offsetof(sample_flags, job.member)

static const ts_option flags[] = {
    {"negatives", "N|N,N,...", TS_OPTION_INTEGERS, AT(negatives),
     "Negatives in every layer, capped where one is smaller; or a count for each layer", .high = TS_MAX_LAYERS + 1,
     .required = true},
    {"fit", NULL, TS_OPTION_FLAG, AT(fit), "Cap and cut a list of counts to fit the tree"},
    {"seed", "S", TS_OPTION_TEXT, offsetof(sample_flags, seed),
     "The same seed gives the same samples (default: derived from the input's items)"},
    {"epoch", "E", TS_OPTION_INTEGER, AT(epoch), "Each epoch has draws of its own", "0", .high = UINT32_MAX},
    {"first-position", "N", TS_OPTION_INTEGER, AT(first_position),
     "Added to every position, so that the files of a data set do not share draws", "0", .high = INT64_MAX},
    {"no-positive", NULL, TS_OPTION_FLAG, AT(no_positive), "Leave out the item's own nodes"},
    {"weighted", NULL, TS_OPTION_FLAG, AT(weighted), "Draw in proportion to the tree's node weights"},
    {"start-layer", "L", TS_OPTION_INTEGER, AT(start_layer), "Skip the layers above this one", "1", .low = 1,
     .high = TS_MAX_LAYERS},
    {"dtype", "int32|int64", TS_OPTION_CHOICE, AT(width), "One type for out, labels and mask",
     .codes = ts_integer_widths},
    {"compact", NULL, TS_OPTION_FLAG, AT(compact), "Leave out labels and mask, which follow from out"},
    {0},
};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    sample_flags *given = parsed;
    ts_sample_options *options = &given->job;
    options->has_seed = given->seed;
    if (given->seed && ts_option_set(&(ts_option){"seed", "S", TS_OPTION_SEED}, given->seed, &options->seed, error))
        return TS_INVALID;
    options->input = call->inputs[0];
    for (int i = 0; i < options->negatives.count; i++)
        if (options->negatives.value[i] < 0)
            return ts_invalid(error, "--negatives has %" PRId64 ", but a count is at least 0",
                              options->negatives.value[i]);
    if (ts_check_tree_flags(&options->tree, NULL, error) || ts_check_selection_flags(&options->selection, error))
        return TS_INVALID;
    return ts_run_job(&call->runner, &ts_sample_job, options, error);
}

const ts_command ts_sample_command = {
    .name = "sample",
    .arguments = "INPUT -o OUT --tree TREE --negatives N|N,N,...",
    .summary = "Draw layer-wise negative samples for each item of a list or entry of a tensor",
    .example = "treeslice sample items.h5 --tree tree.h5 --negatives 4 --seed 1 -o samples.h5\n"
               "treeslice sample clicks.h5 --select ':,0:7,:' --tree tree.h5 --negatives 1,2,4,8 -o week.h5",
    .has_parts = true,
    .min_inputs = 1,
    .max_inputs = 1,
    .options_bytes = sizeof(sample_flags),
    .options = {{flags},
                {ts_tree_flags, AT(tree)},
                {ts_selection_flags, AT(selection)},
                {ts_item_axis_flags, AT(item_axis)},
                {ts_assume_flags, AT(assumed)}},
    .run = run,
};
