#include "app/cli/command.h"
#include "app/cli/shared_options.h"
#include "app/jobs/generate/generate.h"

#define AT(member) offsetof(ts_generate_bags_options, member)

static const ts_option flags[] = {
    {"bags", "B", TS_OPTION_INTEGER, AT(spec.bags), "How many bags", .high = 4000000000, .required = true},
    {"rows", "N", TS_OPTION_INTEGER, AT(spec.rows), "Rows of the table that the bags index", .low = 1,
     .high = INT64_MAX, .required = true},
    {"average-length", "A", TS_OPTION_INTEGER, AT(spec.average_length), "Lengths are uniform on 1..min(2A+1, N)",
     .high = 1000000000, .required = true},
    {"corner-case", "none|empty|out-of-bound|unmatched-lengths", TS_OPTION_CHOICE, AT(spec.corner_case),
     "Make every bag empty, one index N, or the last length wrong by one", "none"},
    {"skew", "X", TS_OPTION_REAL, AT(spec.skew), "Draw row i about in proportion to (i+1)^-X", "0", .high = 8},
    {"dtype", "int32|int64", TS_OPTION_CHOICE, AT(index_width), "The type of indices, offsets and lengths", "int64",
     .codes = ts_integer_widths},
    {"offset-dtype", "int32|int64", TS_OPTION_CHOICE, AT(offset_width),
     "The type of offsets and lengths (default: that of --dtype)", .codes = ts_integer_widths},
    {"seed", "S", TS_OPTION_SEED, AT(spec.seed), "The same seed gives the same bags", "0"},
    {0},
};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    ts_generate_bags_options *options = parsed;
    const ts_corner_case corner_case = options->spec.corner_case;
    if (options->spec.bags == 0 && (corner_case == TS_CORNER_OUT_OF_BOUND || corner_case == TS_CORNER_UNMATCHED))
        return ts_invalid(error, "this --corner-case needs at least one bag to put its fault in");
    options->offset_width = options->offset_width ? options->offset_width : options->index_width;
    return ts_run_job(&call->runner, &ts_generate_bags_job, options, error);
}

const ts_command ts_generate_bags_command = {
    .name = "generate bags",
    .arguments = "-o OUT --bags B --rows N --average-length A",
    .summary = "Write seeded embedding bags with weights",
    .example = "treeslice generate bags --bags 1000 --rows 50000 --average-length 20 -o bags.h5",
    .options_bytes = sizeof(ts_generate_bags_options),
    .options = {{flags}},
    .run = run,
};
