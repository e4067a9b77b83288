#include "app/cli/command.h"
#include "app/jobs/generate/generate.h"

#define AT(member) offsetof(ts_random_tree, member)

static const ts_option flags[] = {
    {"items", "N", TS_OPTION_INTEGER, AT(items), "How many items, each with a leaf", .low = 1, .high = 1 << 30,
     .required = true},
    {"branch", "B", TS_OPTION_INTEGER, AT(branch), "The most children that a node has", "2", .low = 2, .high = 1 << 30},
    {"scattered", NULL, TS_OPTION_FLAG, AT(scattered), "Spread node ids over 1..2^31-1, instead of counting up"},
    {"skew", "X", TS_OPTION_REAL, AT(skew), "If not 0, add node weights: leaf p weighs about (p+1)^-X", "0", .high = 8},
    {"seed", "S", TS_OPTION_SEED, AT(seed), "The same seed gives the same tree", "0"},
    {0},
};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    return ts_run_job(&call->runner, &ts_generate_tree_job, parsed, error);
}

const ts_command ts_generate_tree_command = {
    .name = "generate tree",
    .arguments = "-o OUT --items N",
    .summary = "Write a seeded, balanced tree",
    .example = "treeslice generate tree --items 50000 -o tree.h5",
    .options_bytes = sizeof(ts_random_tree),
    .options = {{flags}},
    .run = run,
};
