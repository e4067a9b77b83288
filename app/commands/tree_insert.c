#include "app/cli/command.h"
#include "app/cli/shared_options.h"
#include "app/jobs/tree/tree.h"

#define AT(member) offsetof(ts_tree_insert_options, member)

static const ts_option flags[] = {
    {"method", "category|kmeans", TS_OPTION_CHOICE, AT(method),
     "Place the items by category or by their embeddings; by default, by what INPUT holds", .optional = true},
    {"ids", "INPUT", TS_OPTION_TEXT, AT(items.ids), "The item of each row of a matrix of embeddings"},
    {"counts", "INPUT", TS_OPTION_TEXT, AT(items.counts), "Take the new items' weights from these events or examples"},
    {"reweight", NULL, TS_OPTION_FLAG, AT(reweight), "Give the old items of INPUT their new counts too"},
    {"embeddings", "INPUT", TS_OPTION_TEXT, AT(items.embeddings),
     "Item embeddings for the leaves of a tree by category"},
    {"max-children", "N", TS_OPTION_INTEGER, AT(max_children),
     "Add no leaf to a parent that has this many; by default twice the mean", .low = 2, .high = INT32_MAX},
    {0},
};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    ts_tree_insert_options *options = parsed;
    options->items.input = call->inputs[0];
    if (ts_check_tree_flags(&options->tree, NULL, error))
        return TS_INVALID;
    return ts_run_job(&call->runner, &ts_tree_insert_job, options, error);
}

const ts_command ts_tree_insert_command = {
    .name = "tree insert",
    .arguments = "INPUT -o OUT --tree TREE",
    .summary = "Add new items to a tree, keeping every old node",
    .example = "treeslice tree insert events.h5 --tree tree.h5 -o grown.h5\n"
               "treeslice tree insert new.npy --ids new_ids.npy --counts events.h5 --tree tree.h5 -o grown.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .options_bytes = sizeof(ts_tree_insert_options),
    .options = {{ts_tree_flags, AT(tree)}, {flags}},
    .run = run,
};
