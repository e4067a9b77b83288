#include "app/cli/command.h"
#include "app/cli/shared_options.h"
#include "app/jobs/generate/generate.h"

#include <inttypes.h>

typedef struct {
    ts_generate_tensor_options job;
    int dtype; /* a place in value_types */
} tensor_flags;

#define AT(member) offsetof(tensor_flags, member)

static const ts_option flags[] = {
    {"shape", "N,...", TS_OPTION_INTEGERS, AT(job.shape), "The length of each axis", .high = TS_MAX_RANK,
     .required = true},
    {"nnz", "N", TS_OPTION_INTEGER, AT(job.nnz), "How many entries are stored", .high = INT64_MAX, .optional = true},
    {"density", "D", TS_OPTION_REAL, AT(job.density), "Without --nnz, the share of cells that are stored", "0.01",
     .high = 1},
    {"format", "coo|csr|csc|dense", TS_OPTION_CHOICE, AT(job.format), "CSR and CSC have two axes, or three for a batch",
     "coo"},
    {"dense-dim", "N", TS_OPTION_INTEGER, AT(job.dense_dim), "How many of COO's last axes are dense", "0",
     .high = TS_MAX_RANK - 1},
    {"skew", "X", TS_OPTION_REAL, AT(job.skew),
     "Draw index i of the innermost sparse axis about in proportion to (i+1)^-X", "0", .high = 8},
    {"dtype", "float32|float64|int8|uint8|int16|int32|int64|bool", TS_OPTION_CHOICE, AT(dtype),
     "The type of the values", "float32"},
    {"index-dtype", "int32|int64", TS_OPTION_CHOICE, AT(job.index_width),
     "The type of coordinates and pointers, widened where they need it", "int32", .codes = ts_integer_widths},
    {"seed", "S", TS_OPTION_SEED, AT(job.seed), "The same seed gives the same tensor", "0"},
    {0},
};

static const ts_type value_types[] = {{TS_FLOAT, 4},  {TS_FLOAT, 8},  {TS_SIGNED, 1}, {TS_UNSIGNED, 1},
                                      {TS_SIGNED, 2}, {TS_SIGNED, 4}, {TS_SIGNED, 8}, {TS_BOOL, 1}};

static ts_status run(void *parsed, ts_invocation *call, ts_error *error)
{
    tensor_flags *given = parsed;
    ts_generate_tensor_options *job = &given->job;
    const int rank = job->shape.count;
    if ((job->format == TS_CSR || job->format == TS_CSC) && rank != 2 && rank != 3)
        return ts_invalid(error, "--shape: has %d axes, but CSR and CSC have 2, or 3 for a batch", rank);
    if (job->dense_dim > 0 && (job->format != TS_COO || job->dense_dim >= rank))
        return ts_invalid(error, "--dense-dim: needs --format coo, and must leave a sparse axis");
    for (int axis = 0; axis < rank; axis++)
        if (job->shape.value[axis] < 0)
            return ts_invalid(error, "--shape: axis %d has the negative length %" PRId64, axis, job->shape.value[axis]);
    if (job->format == TS_DENSE && job->nnz != TS_UNSET)
        return ts_invalid(error, "--nnz: a dense tensor stores every element");
    job->value_type = value_types[given->dtype];
    return ts_run_job(&call->runner, &ts_generate_tensor_job, job, error);
}

const ts_command ts_generate_tensor_command = {
    .name = "generate tensor",
    .arguments = "-o OUT --shape N,... [--nnz N]",
    .summary = "Write a seeded tensor of sorted, distinct entries",
    .example = "treeslice generate tensor --shape 10000,30,5000 --nnz 1000000 --skew 1 -o clicks.h5",
    .options_bytes = sizeof(tensor_flags),
    .options = {{flags}, {ts_layout_flags, AT(job.layout)}},
    .run = run,
};
