#include "app/cli/tree_options.h"
#include "app/jobs/input/items.h"
#include "core/tree/queries.h"

#include <inttypes.h>

enum { TREE, LINKS, NODES };  /* shared blocks */
enum { CHILDREN, LEAF_MASK }; /* columns */

typedef struct {
    ts_items_plan plan; /* common to all ranks */

    ts_tree_options source;
    ts_items nodes;
    ts_tree_index family;
} children_state;

static ts_tree_index view_family(const ts_run *run)
{
    const ts_tree tree = ts_tree_view(&run->shared[TREE]);
    return (ts_tree_index){tree, ts_topology_view(&run->shared[LINKS], &tree),
                           ts_node_map_view(&run->shared[NODES], &tree)};
}

static ts_status load(void *state, ts_run *run, ts_error *error)
{
    const children_state *self = state;
    if (ts_tree_options_load(run->inputs, &self->source, 0, &run->shared[TREE], error) ||
        ts_tree_options_link(&self->source, &run->shared[TREE], &run->shared[LINKS], error))
        return error->status;
    const ts_tree tree = ts_tree_view(&run->shared[TREE]);
    return ts_node_map_pack(&run->shared[NODES], &tree, error);
}

static ts_status open_input(void *state, ts_run *run, ts_error *error)
{
    children_state *self = state;
    const ts_tree_index family = view_family(run);
    const int64_t width = ts_topology_width(&family.topology, &family.tree);
    /* A matrix is refused below, whichever format it has. */
    const ts_items_request request = {.assumed = TS_CSR, .cost = width * (TS_INT64.width + TS_UINT8.width)};
    if (ts_items_open(&self->nodes, &self->plan, &request, run, error))
        return error->status;
    if (self->plan.kind == TS_ITEMS_SPARSE)
        return ts_fail(error, "%s: is a sparse tensor, but must be a list or a ragged tensor of nodes",
                       run->arguments[0]);
    const int64_t count = self->nodes.count;
    ts_output_kind(run->output, "", "children");
    ts_output_stream(run->output, &(ts_dataset){"children", ts_tree_id_type(&family.tree), .rank = 2,
                                                .shape = {count, width}, .computed = TS_INT64});
    ts_output_stream(run->output, &(ts_dataset){"leaf_mask", TS_UINT8, .rank = 2, .shape = {count, width}});
    ts_items_declare(&self->nodes, run->output);
    return TS_OK;
}

static ts_status prepare(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    children_state *self = state;
    self->family = view_family(run);
    ts_items_prepare(&self->nodes, &self->plan, run);
    return TS_OK;
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    return ts_items_read(&((const children_state *)state)->nodes, batch, error);
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const children_state *self = state;
    const int64_t width = ts_topology_width(&self->family.topology, &self->family.tree);
    ts_item_batch found;
    if (ts_items_unpack(&self->plan, batch, &found, error) ||
        ts_buffer_resize(&batch->out[CHILDREN], found.count * width, sizeof(int64_t), error) ||
        ts_buffer_resize(&batch->out[LEAF_MASK], found.count * width, sizeof(uint8_t), error))
        return TS_FAILED;
    const int64_t stray = ts_tree_children(&self->family, found.items, found.count, batch->out[CHILDREN].data,
                                           batch->out[LEAF_MASK].data);
    if (stray >= 0)
        return ts_fail(error, "%s: entry %" PRId64 " has node %" PRId64 ", which is not in the tree", self->plan.name,
                       found.positions[stray], found.items[stray]);
    return TS_OK;
}

static void close_job(void *state)
{
    ts_items_close(&((children_state *)state)->nodes);
}

const ts_command ts_tree_children_command = {
    .name = "tree children",
    .arguments = "INPUT -o OUT --tree TREE",
    .summary = "List nodes' children and mark the leaves, as Paddle's tdm_child does",
    .example = "treeslice tree children nodes.npy --tree tree.h5 -o children.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .state_bytes = sizeof(children_state),
    .options = {{ts_tree_option_table, offsetof(children_state, source)}},
    .job = {.load = load,
            .open = open_input,
            .common_bytes = offsetof(children_state, source),
            .prepare = prepare,
            .read = read_batch,
            .compute = compute,
            .close = close_job},
};
