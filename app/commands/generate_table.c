#include "app/cli/command.h"
#include "app/jobs/generate/generate.h"

#define AT(member) offsetof(ts_generate_table_options, member)

static const ts_option flags[] = {
    {"rows", "N", TS_OPTION_INTEGER, AT(spec.rows), "Rows of the table", .high = TS_MAX_TABLE_ROWS, .required = true},
    {"dim", "D", TS_OPTION_INTEGER, AT(spec.dim), "Values in a row", "64", 1, TS_MAX_TABLE_DIM},
    {"bits", "32|16|8|4|2", TS_OPTION_CHOICE, AT(spec.bits), "Bits of each value: float32, float16, or quantised", "32",
     .codes = (const int[]){32, 16, 8, 4, 2}},
    {"seed", "S", TS_OPTION_SEED, AT(seed), "The same seed gives the same table", "0"},
    {0},
};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    return ts_run_job(&call->runner, &ts_generate_table_job, parsed, error);
}

const ts_command ts_generate_table_command = {
    .name = "generate table",
    .arguments = "-o OUT --rows N",
    .summary = "Write a seeded embedding table, uniform on [-1, 1)",
    .example = "treeslice generate table --rows 1000000 --dim 64 -o table.h5",
    .options_bytes = sizeof(ts_generate_table_options),
    .options = {{flags}},
    .run = run,
};
