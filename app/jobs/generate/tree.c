/* The batches of paths come first, then those of nodes. */
#include "app/jobs/generate/generate.h"
#include "partition/plan/batching.h"

typedef struct {
    const ts_random_tree *options;
    struct {
        ts_random_tree tree;
        ts_even_batches rows, nodes;
        bool weighted;
        struct {
            int travel, layer, weights;
        } columns;
    } plan;
} generator;

static ts_replicated init(void *state, const void *options)
{
    generator *self = state;
    self->options = options;
    return (ts_replicated){&self->plan, sizeof self->plan};
}

static ts_status declare(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    generator *self = state;
    ts_random_tree *tree = &self->plan.tree;
    *tree = *self->options;
    ts_random_tree_plan(tree);
    const int64_t nodes = tree->layer_offset[tree->layers];
    self->plan.weighted = tree->skew > 0;
    self->plan.rows = ts_batch_evenly(tree->items, tree->layers * (int64_t)sizeof(int32_t), run->batch_bytes);
    self->plan.nodes = ts_batch_evenly(nodes, sizeof(int32_t) + sizeof(double), run->batch_bytes);
    run->batches = self->plan.rows.batches + self->plan.nodes.batches;

    ts_output *output = run->output;
    self->plan.columns.travel =
        ts_output_stream(output, &(ts_dataset){"travel", TS_INT32, .rank = 2, .shape = {tree->items, tree->layers}});
    self->plan.columns.layer = ts_output_stream(output, &(ts_dataset){"layer", TS_INT32, .rank = 1, .shape = {nodes}});
    if (self->plan.weighted)
        self->plan.columns.weights =
            ts_output_stream(output, &(ts_dataset){"weights", TS_FLOAT64, .rank = 1, .shape = {nodes + 1}});
    ts_output_vector(output, "layer_offset", TS_INT64, tree->layers + 1, tree->layer_offset);
    ts_output_integer(output, "", "root_id", 0);
    ts_output_integer(output, "", "branch", tree->branch);
    ts_output_kind(output, "", "tree");
    return TS_OK;
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const generator *self = state;
    ts_buffer *out = batch->out;
    if (batch->index < self->plan.rows.batches) {
        const ts_span rows = ts_even_batch(self->plan.rows, batch->index);
        if (ts_buffer_resize(&out[self->plan.columns.travel], rows.count * self->plan.tree.layers, sizeof(int32_t),
                             error))
            return TS_FAILED;
        ts_random_tree_travel(&self->plan.tree, rows, out[self->plan.columns.travel].data);
        return TS_OK;
    }
    const ts_span nodes = ts_even_batch(self->plan.nodes, batch->index - self->plan.rows.batches);
    const ts_span with_root =
        nodes.first == 0 ? (ts_span){0, nodes.count + 1} : (ts_span){nodes.first + 1, nodes.count};
    if (ts_buffer_resize(&out[self->plan.columns.layer], nodes.count, sizeof(int32_t), error) ||
        (self->plan.weighted &&
         ts_buffer_resize(&out[self->plan.columns.weights], with_root.count, sizeof(double), error)))
        return TS_FAILED;
    ts_random_tree_layer(&self->plan.tree, nodes, out[self->plan.columns.layer].data);
    if (self->plan.weighted)
        ts_random_tree_weights(&self->plan.tree, with_root, out[self->plan.columns.weights].data);
    return TS_OK;
}

const ts_job ts_generate_tree_job = {
    .state_bytes = sizeof(generator),
    .init = init,
    .open = declare,
    .compute = compute,
};
