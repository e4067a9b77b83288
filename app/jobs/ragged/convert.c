#include "app/jobs/ragged/copy.h"
#include "io/hdf5/find.h"

typedef struct {
    ts_ragged_copy copy;
    int to; /* a ts_level_form */
} conversion;

static const ts_option options[] = {
    {"to", "offsets|lengths|absolute", TS_OPTION_CHOICE, offsetof(conversion, to), "The form to write every level in",
     .required = true},
    {0},
};

static ts_status open_input(void *state, ts_run *run, ts_error *error)
{
    conversion *self = state;
    ts_node node = {0};
    const bool failed = ts_node_find(&node, run->inputs, run->arguments[0], ts_is_ragged, TS_RAGGED_KIND, error) ||
                        ts_ragged_copy_add(&self->copy, &node, NULL, error) ||
                        ts_ragged_copy_plan(&self->copy, NULL, 1u << self->to, run, error);
    ts_node_close(&node);
    return failed ? error->status : TS_OK;
}

const ts_command ts_lod_convert_command = {
    .name = "lod convert",
    .arguments = "INPUT -o OUT --to offsets|lengths|absolute",
    .summary = "Rewrite the levels of a ragged tensor in another form",
    .example = "treeslice lod convert sessions.h5 --to lengths -o lengths.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .state_bytes = sizeof(conversion),
    .options = {{options, 0}},
    .job = {.open = open_input,
            .read = ts_ragged_copy_read,
            .compute = ts_ragged_copy_compute,
            .close = ts_ragged_copy_close},
};
