#include "app/jobs/input/items.h"
#include "app/jobs/tree/tree.h"
#include "core/tree/queries.h"

#include <inttypes.h>

typedef struct {
    const ts_tree_map_options *options;
    struct {
        ts_items_plan items;
        int column;
    } plan;
    ts_buffer tree_block, digits;
    ts_ids tree_ids; /* on the root */
    ts_items items;
    ts_tree tree;
} map_state;

typedef struct {
    ts_items_scratch items;
    ts_buffer rows;
} map_scratch;

static ts_replicated init(void *state, const void *options)
{
    map_state *self = state;
    self->options = options;
    return (ts_replicated){&self->plan, sizeof self->plan, {&self->tree_block, &self->digits, &self->items.lists}};
}

static ts_status find_digits(map_state *self, ts_error *error)
{
    ts_buffer block = {0};
    ts_status status = ts_tree_source_link(&self->options->tree, &self->tree_block, &block, error);
    if (status == TS_OK) {
        const ts_tree tree = ts_tree_view(&self->tree_block);
        const ts_topology topology = ts_topology_view(&block, &tree);
        status = ts_topology_digits(&self->digits, &topology, &tree, error);
    }
    ts_buffer_free(&block);
    return status;
}

static int64_t width_of(const map_state *self, const ts_tree *tree)
{
    return self->options->layer == TS_ALL_LAYERS ? tree->layers : 1;
}

static ts_status load(void *state, ts_run *run, ts_error *error)
{
    map_state *self = state;
    if (ts_tree_source_load(run->inputs, &self->options->tree, 0, &self->tree_block, error) ||
        ts_tree_source_ids(run->inputs, &self->options->tree, &self->tree_ids, error))
        return error->status;
    const int layers = ts_tree_view(&self->tree_block).layers;
    if (self->options->layer > layers)
        return ts_fail(error, "%s: has %d layers, but " TS_PARAM(layer) " is %" PRId64,
                       ts_tree_source_name(&self->options->tree), layers, self->options->layer);
    return self->options->digits ? find_digits(self, error) : TS_OK;
}

static ts_status open_input(void *state, ts_run *run, ts_error *error)
{
    map_state *self = state;
    const ts_tree tree = ts_tree_view(&self->tree_block);
    const ts_items_request request = {.input = self->options->input,
                                      .item_axis =
                                          self->options->item_axis == TS_UNSET ? NULL : &self->options->item_axis,
                                      .tree = self->options->tree.tree,
                                      .tree_ids = &self->tree_ids,
                                      .assumed = self->options->assumed,
                                      .cost = width_of(self, &tree) * TS_INT64.width};
    if (ts_items_open(&self->items, &self->plan.items, &request, run, error))
        return error->status;
    ts_output_kind(run->output, "", self->plan.items.kind == TS_ITEMS_RAGGED ? "ragged" : "nodes");
    self->plan.column =
        ts_output_stream(run->output, &(ts_dataset){"values", self->options->digits ? TS_INT32 : ts_tree_id_type(&tree),
                                                    .rank = self->options->layer == TS_ALL_LAYERS ? 2 : 1,
                                                    .shape = {self->items.count, tree.layers},
                                                    .bounded = self->items.bounded, .computed = TS_INT64});
    ts_items_declare(&self->items, run->output);
    return TS_OK;
}

static ts_status prepare(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    map_state *self = state;
    self->tree = ts_tree_view(&self->tree_block);
    ts_items_prepare(&self->items, &self->plan.items, run);
    return TS_OK;
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    map_scratch *scratch = batch->scratch;
    return ts_items_read(&((const map_state *)state)->items, batch, &scratch->items, error);
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const map_state *self = state;
    map_scratch *scratch = batch->scratch;
    ts_buffer *out = &batch->out[self->plan.column];
    ts_item_batch found;
    if (ts_items_unpack(&self->plan.items, batch, &scratch->items, &found, error) ||
        ts_items_rows(&self->plan.items, &found, &self->tree, &scratch->rows, error) ||
        ts_buffer_resize(out, found.count * width_of(self, &self->tree), sizeof(int64_t), error))
        return TS_FAILED;
    const int layer = self->options->layer == 0 ? TS_LEAF : (int)self->options->layer - 1;
    if (self->options->layer == TS_ALL_LAYERS)
        ts_tree_map_paths(&self->tree, self->options->digits ? self->digits.data : NULL, scratch->rows.data,
                          found.count, out->data);
    else
        ts_tree_map(&self->tree, layer, scratch->rows.data, found.count, out->data);
    return TS_OK;
}

static void close_job(void *state)
{
    map_state *self = state;
    ts_items_close(&self->items);
    ts_ids_close(&self->tree_ids);
}

const ts_job ts_tree_map_job = {
    .state_bytes = sizeof(map_state),
    .inputs = TS_BUFFERS_IN(ts_items_in),
    .scratches = TS_BUFFERS_IN(map_scratch),
    .init = init,
    .load = load,
    .open = open_input,
    .prepare = prepare,
    .read = read_batch,
    .compute = compute,
    .close = close_job,
};
