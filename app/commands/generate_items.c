#include "app/cli/command.h"
#include "app/jobs/generate/generate.h"

#define AT(member) offsetof(ts_generate_items_options, member)

static const ts_option flags[] = {
    {"count", "C", TS_OPTION_INTEGER, AT(count), "How long the list is", .high = (int64_t)1 << 48, .required = true},
    {"items", "N", TS_OPTION_INTEGER, AT(items), "Draw from the items 0..N-1", .low = 1, .high = INT64_MAX,
     .required = true},
    {"skew", "X", TS_OPTION_REAL, AT(skew), "Draw item i about in proportion to (i+1)^-X", "0", .high = 8},
    {"seed", "S", TS_OPTION_SEED, AT(seed), "The same seed gives the same list", "0"},
    {0},
};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    return ts_run_job(&call->runner, &ts_generate_items_job, parsed, error);
}

const ts_command ts_generate_items_command = {
    .name = "generate items",
    .arguments = "-o OUT --count C --items N",
    .summary = "Write a seeded list of items",
    .example = "treeslice generate items --count 100000 --items 50000 --skew 1 -o items.h5",
    .options_bytes = sizeof(ts_generate_items_options),
    .options = {{flags}},
    .run = run,
};
