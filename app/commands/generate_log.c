#include "app/cli/command.h"
#include "app/jobs/generate/generate.h"

#define AT(member) offsetof(ts_generate_log_options, member)

static const ts_option flags[] = {
    {"rows", "N", TS_OPTION_INTEGER, AT(rows), "Rows of the log", NULL, 1, (int64_t)1 << 40, .required = true},
    {"users", "N", TS_OPTION_INTEGER, AT(log.users), "How many users (default: one for 100 rows)", NULL, 1, INT32_MAX},
    {"items", "N", TS_OPTION_INTEGER, AT(log.items), "How many items (default: one for 24 rows)", NULL, 1, INT32_MAX},
    {"categories", "N", TS_OPTION_INTEGER, AT(log.categories),
     "How many categories (default: one for 440 items, and at least 8)", NULL, 1, INT32_MAX},
    {"days", "N", TS_OPTION_INTEGER, AT(log.days), "Days that the times span", "9", 1, 100000},
    {"skew", "X", TS_OPTION_REAL, AT(log.skew), "Draw the item of rank r about in proportion to r^-X", "0.6", 0, 4},
    {"seed", "S", TS_OPTION_SEED, AT(log.seed), "The same seed gives the same log", "0"},
    {0},
};

static void default_to(int64_t *count, int64_t usual)
{
    if (*count == 0)
        *count = ts_clamp(usual, 1, INT32_MAX);
}

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    ts_generate_log_options *options = parsed;
    default_to(&options->log.users, options->rows / 100);
    default_to(&options->log.items, options->rows / 24);
    default_to(&options->log.categories, ts_max(options->log.items / 440, 8));
    return ts_run_serial(&call->runner, ts_generate_log, options, error);
}

const ts_command ts_generate_log_command = {
    .name = "generate log",
    .arguments = "-o OUT --rows N",
    .summary = "Write a seeded click log in the form of Taobao's",
    .example = "treeslice generate log --rows 1000000 -o clicks.csv",
    .kind = TS_WRITES_OTHER,
    .options_bytes = sizeof(ts_generate_log_options),
    .options = {{flags}},
    .run = run,
};
