#include "app/jobs/ragged/lod.h"

#include "app/jobs/ragged/copy.h"
#include "io/hdf5/attribute.h"
#include "io/hdf5/find.h"

enum { MOST_INPUTS = 16384 };

typedef struct {
    const ts_lod_options *options;
    ts_copy_plan plan;
    ts_ragged_copy copy;
} lod_state;

static ts_replicated init(void *state, const void *options)
{
    lod_state *self = state;
    self->options = options;
    self->copy.plan = &self->plan;
    return (ts_replicated){&self->plan, sizeof self->plan};
}

static ts_status open_to_convert(void *state, ts_run *run, ts_error *error)
{
    lod_state *self = state;
    ts_node node = {0};
    const bool failed =
        ts_node_find(&node, run->inputs, self->options->inputs[0], ts_is_ragged, TS_RAGGED_KIND, error) ||
        ts_ragged_copy_add(&self->copy, &node, NULL, error) ||
        ts_ragged_copy_plan(&self->copy, NULL, self->options->forms, run, error);
    ts_node_close(&node);
    return failed ? error->status : TS_OK;
}

/* An empty LoD may have no level at all. A sparse tensor has `values` too, but also a shape. */
static bool is_appendable(const ts_node *node)
{
    return ts_is_ragged(node) || (ts_node_has(node, "values") && !ts_attribute_exists(node, "shape"));
}

static ts_status open_to_append(void *state, ts_run *run, ts_error *error)
{
    lod_state *self = state;
    const ts_lod_options *options = self->options;
    if (options->input_count > MOST_INPUTS)
        return ts_invalid(error, "there are %d inputs, but one run takes at most %d; append them in stages",
                          options->input_count, MOST_INPUTS);
    for (int i = 0; i < options->input_count; i++) {
        ts_node node = {0};
        const bool failed =
            ts_node_find(&node, run->inputs, options->inputs[i], is_appendable, TS_RAGGED_KIND, error) ||
            ts_ragged_copy_add(&self->copy, &node, NULL, error);
        ts_node_close(&node);
        if (failed)
            return error->status;
    }
    return ts_ragged_copy_plan(&self->copy, NULL, options->forms, run, error);
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    return ts_ragged_copy_read(&((const lod_state *)state)->copy, batch, error);
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    return ts_ragged_copy_compute(&((const lod_state *)state)->plan, batch, error);
}

static void close_job(void *state)
{
    ts_ragged_copy_close(&((lod_state *)state)->copy);
}

const ts_job ts_lod_convert_job = {
    .state_bytes = sizeof(lod_state),
    .inputs = TS_BUFFERS_IN(ts_copy_in),
    .scratches = TS_BUFFERS_IN(ts_copy_scratch),
    .init = init,
    .open = open_to_convert,
    .read = read_batch,
    .compute = compute,
    .close = close_job,
};

const ts_job ts_lod_append_job = {
    .state_bytes = sizeof(lod_state),
    .inputs = TS_BUFFERS_IN(ts_copy_in),
    .scratches = TS_BUFFERS_IN(ts_copy_scratch),
    .init = init,
    .open = open_to_append,
    .read = read_batch,
    .compute = compute,
    .close = close_job,
};
