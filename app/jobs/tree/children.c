#include "app/jobs/input/items.h"
#include "app/jobs/tree/tree.h"
#include "core/tree/queries.h"

#include <inttypes.h>

typedef struct {
    const ts_tree_children_options *options;
    struct {
        ts_items_plan items;
        struct {
            int children, leaf_mask;
        } columns;
    } plan;
    ts_buffer tree_block, topology_block, node_map_block;
    ts_items nodes;
    ts_tree_index index;
} children_state;

static ts_replicated init(void *state, const void *options)
{
    children_state *self = state;
    self->options = options;
    return (ts_replicated){&self->plan,
                           sizeof self->plan,
                           {&self->tree_block, &self->topology_block, &self->node_map_block, &self->nodes.lists}};
}

static ts_tree_index view_index(const children_state *self)
{
    const ts_tree tree = ts_tree_view(&self->tree_block);
    return (ts_tree_index){tree, ts_topology_view(&self->topology_block, &tree),
                           ts_node_map_view(&self->node_map_block, &tree)};
}

static ts_status load(void *state, ts_run *run, ts_error *error)
{
    children_state *self = state;
    if (ts_tree_source_load(run->inputs, &self->options->tree, 0, &self->tree_block, error) ||
        ts_tree_source_link(&self->options->tree, &self->tree_block, &self->topology_block, error))
        return error->status;
    const ts_tree tree = ts_tree_view(&self->tree_block);
    return ts_node_map_pack(&self->node_map_block, &tree, error);
}

static ts_status open_input(void *state, ts_run *run, ts_error *error)
{
    children_state *self = state;
    const ts_tree_index index = view_index(self);
    const int64_t width = ts_topology_width(&index.topology, &index.tree);
    /* A matrix is refused below, whichever format it has. */
    const ts_items_request request = {
        .input = self->options->input, .assumed = TS_CSR, .cost = width * (TS_INT64.width + TS_UINT8.width)};
    if (ts_items_open(&self->nodes, &self->plan.items, &request, run, error))
        return error->status;
    if (self->plan.items.kind == TS_ITEMS_SPARSE)
        return ts_fail(error, "%s: is a sparse tensor, but must be a list or a ragged tensor of nodes",
                       self->options->input);
    const int64_t count = self->nodes.count;
    ts_output_kind(run->output, "", "children");
    self->plan.columns.children =
        ts_output_stream(run->output, &(ts_dataset){"children", ts_tree_id_type(&index.tree), .rank = 2,
                                                    .shape = {count, width}, .computed = TS_INT64});
    self->plan.columns.leaf_mask =
        ts_output_stream(run->output, &(ts_dataset){"leaf_mask", TS_UINT8, .rank = 2, .shape = {count, width}});
    ts_items_declare(&self->nodes, run->output);
    return TS_OK;
}

static ts_status prepare(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    children_state *self = state;
    self->index = view_index(self);
    ts_items_prepare(&self->nodes, &self->plan.items, run);
    return TS_OK;
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    return ts_items_read(&((const children_state *)state)->nodes, batch, batch->scratch, error);
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const children_state *self = state;
    const int64_t width = ts_topology_width(&self->index.topology, &self->index.tree);
    ts_buffer *children = &batch->out[self->plan.columns.children];
    ts_buffer *leaf_mask = &batch->out[self->plan.columns.leaf_mask];
    ts_item_batch found;
    if (ts_items_unpack(&self->plan.items, batch, batch->scratch, &found, error) ||
        ts_buffer_resize(children, found.count * width, sizeof(int64_t), error) ||
        ts_buffer_resize(leaf_mask, found.count * width, sizeof(uint8_t), error))
        return TS_FAILED;
    const int64_t stray = ts_tree_children(&self->index, found.items, found.count, children->data, leaf_mask->data);
    if (stray >= 0)
        return ts_fail(error, "%s: entry %" PRId64 " has node %" PRId64 ", which is not in the tree",
                       self->plan.items.name, found.positions[stray], found.items[stray]);
    return TS_OK;
}

static void close_job(void *state)
{
    ts_items_close(&((children_state *)state)->nodes);
}

const ts_job ts_tree_children_job = {
    .state_bytes = sizeof(children_state),
    .inputs = TS_BUFFERS_IN(ts_items_in),
    .scratches = TS_BUFFERS_IN(ts_items_scratch),
    .init = init,
    .load = load,
    .open = open_input,
    .prepare = prepare,
    .read = read_batch,
    .compute = compute,
    .close = close_job,
};
