#include "app/cli/command.h"
#include "app/jobs/generate/generate.h"
#include "core/embedding/table.h"

#define AT(member) offsetof(ts_generate_mapping_options, member)

static const ts_option flags[] = {
    {"rows", "N", TS_OPTION_INTEGER, AT(rows), "Rows of the whole table", .high = TS_MAX_TABLE_ROWS, .required = true},
    {"sparsity", "P", TS_OPTION_REAL, AT(sparsity), "The probability that a row is pruned", .high = 1,
     .required = true},
    {"seed", "S", TS_OPTION_SEED, AT(seed), "The same seed gives the same mapping", "0"},
    {0},
};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    return ts_run_job(&call->runner, &ts_generate_mapping_job, parsed, error);
}

const ts_command ts_generate_mapping_command = {
    .name = "generate mapping",
    .arguments = "-o OUT --rows N --sparsity P",
    .summary = "Write a seeded mapping that prunes a table's rows",
    .example = "treeslice generate mapping --rows 1000000 --sparsity 0.7 -o mapping.h5",
    .options_bytes = sizeof(ts_generate_mapping_options),
    .options = {{flags}},
    .run = run,
};
