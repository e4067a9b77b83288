#include "app/cli/command.h"
#include "app/cli/shared_options.h"
#include "app/jobs/tree/tree.h"

#include <strings.h>

typedef struct {
    ts_tree_map_options job;
    const char *layer;
} map_flags;

#define AT(member) offsetof(map_flags, job.member)

static const ts_option flags[] = {
    {"layer", "L|all", TS_OPTION_TEXT, offsetof(map_flags, layer),
     "Give the ancestors in this layer, counted from 1 below the root, or a row of them all, in place of the leaves"},
    {"digits", NULL, TS_OPTION_FLAG, AT(digits), "With --layer all, count each node among its siblings: a semantic id"},
    {0},
};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    static const ts_option number = {"layer", .kind = TS_OPTION_INTEGER, .low = 1, .high = TS_MAX_LAYERS};
    map_flags *given = parsed;
    ts_tree_map_options *options = &given->job;
    if (given->layer && strcasecmp(given->layer, "all") == 0)
        options->layer = TS_ALL_LAYERS;
    else if (given->layer && ts_option_set(&number, given->layer, &options->layer, error))
        return TS_INVALID;
    if (options->digits && options->layer != TS_ALL_LAYERS)
        return ts_invalid(error, "--digits needs --layer all");
    options->input = call->inputs[0];
    if (ts_check_tree_flags(&options->tree, NULL, error))
        return TS_INVALID;
    return ts_run_job(&call->runner, &ts_tree_map_job, options, error);
}

const ts_command ts_tree_map_command = {
    .name = "tree map",
    .arguments = "INPUT -o OUT --tree TREE",
    .summary = "Turn items into their leaves, or their ancestors",
    .example = "treeslice tree map examples.h5:/history --tree tree.h5 -o history.h5\n"
               "treeslice tree map items.txt --tree tree.h5 --layer all --digits -o semantic_ids.h5",
    .has_parts = true,
    .min_inputs = 1,
    .max_inputs = 1,
    .options_bytes = sizeof(map_flags),
    .options = {{ts_tree_flags, AT(tree)},
                {flags},
                {ts_item_axis_flags, AT(item_axis)},
                {ts_assume_flags, AT(assumed)}},
    .run = run,
};
