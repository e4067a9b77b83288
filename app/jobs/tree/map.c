#include "app/cli/tensor_options.h"
#include "app/cli/tree_options.h"
#include "app/jobs/input/items.h"
#include "core/tree/queries.h"

#include <inttypes.h>

typedef struct {
    ts_items_plan plan; /* common to all ranks */

    ts_tree_options source;
    int64_t layer;
    int assume;
    ts_items items;
    ts_tree tree;
} map_state;

static const ts_option options[] = {
    {"layer", "L", TS_OPTION_INTEGER, offsetof(map_state, layer),
     "Give the ancestors in this layer, counted from 1 below the root, in place of the leaves", .low = 1,
     .high = TS_MAX_LAYERS, .optional = true},
    {0},
};

static ts_status load(void *state, ts_run *run, ts_error *error)
{
    const map_state *self = state;
    if (ts_tree_options_load(run->inputs, &self->source, 0, run->shared, error))
        return error->status;
    const int layers = ts_tree_view(run->shared).layers;
    if (self->layer > layers)
        return ts_fail(error, "%s: has %d layers, but --layer is %" PRId64, ts_tree_options_name(&self->source), layers,
                       self->layer);
    return TS_OK;
}

static ts_status open_input(void *state, ts_run *run, ts_error *error)
{
    map_state *self = state;
    const ts_tree tree = ts_tree_view(run->shared);
    const ts_items_request request = {.assumed = ts_assumed_format(self->assume), .cost = TS_INT64.width};
    if (ts_items_open(&self->items, &self->plan, &request, run, error))
        return error->status;
    ts_output_kind(run->output, "", self->plan.kind == TS_ITEMS_RAGGED ? "ragged" : "nodes");
    ts_output_stream(run->output,
                     &(ts_dataset){"values", ts_tree_id_type(&tree), .rank = 1, .shape = {self->items.count},
                                   .bounded = self->items.bounded, .computed = TS_INT64});
    ts_items_declare(&self->items, run->output);
    return TS_OK;
}

static ts_status prepare(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    map_state *self = state;
    self->tree = ts_tree_view(run->shared);
    ts_items_prepare(&self->items, &self->plan, run);
    return TS_OK;
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    return ts_items_read(&((const map_state *)state)->items, batch, error);
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const map_state *self = state;
    ts_item_batch found;
    if (ts_items_unpack(&self->plan, batch, &found, error) ||
        ts_items_rows(&self->plan, &found, &self->tree, batch->scratch, error) ||
        ts_buffer_resize(batch->out, found.count, sizeof(int64_t), error))
        return TS_FAILED;
    const int layer = self->layer == TS_UNSET ? TS_LEAF : (int)self->layer - 1;
    ts_tree_map(&self->tree, layer, batch->scratch->data, found.count, batch->out->data);
    return TS_OK;
}

static void close_job(void *state)
{
    ts_items_close(&((map_state *)state)->items);
}

const ts_command ts_tree_map_command = {
    .name = "tree map",
    .arguments = "INPUT -o OUT --tree TREE",
    .summary = "Turn items into their leaves, or their ancestors in a layer",
    .example = "treeslice tree map examples.h5:/history --tree tree.h5 -o history.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .state_bytes = sizeof(map_state),
    .options = {{ts_tree_option_table, offsetof(map_state, source)},
                {options},
                {ts_assume_option_table, offsetof(map_state, assume)}},
    .job = {.load = load,
            .open = open_input,
            .common_bytes = offsetof(map_state, source),
            .prepare = prepare,
            .read = read_batch,
            .compute = compute,
            .close = close_job},
};
