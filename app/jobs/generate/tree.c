/* The batches of paths come first, then those of nodes. */
#include "app/jobs/job.h"

#include "core/generate/tree.h"
#include "partition/plan/batching.h"

enum { TRAVEL, LAYER, WEIGHTS }; /* the columns, as declared */

typedef struct {
    ts_random_tree tree;
    ts_even_batches rows, nodes;
    bool weighted;
} generator;

static const ts_option options[] = {
    {"items", "N", TS_OPTION_INTEGER, offsetof(generator, tree.items), "How many items, each with a leaf", .low = 1,
     .high = 1 << 30, .required = true},
    {"branch", "B", TS_OPTION_INTEGER, offsetof(generator, tree.branch), "The most children that a node has", "2",
     .low = 2, .high = 1 << 30},
    {"scattered", NULL, TS_OPTION_FLAG, offsetof(generator, tree.scattered),
     "Spread node ids over 1..2^31-1, instead of counting up"},
    {"skew", "X", TS_OPTION_REAL, offsetof(generator, tree.skew),
     "If not 0, add node weights: leaf p weighs about (p+1)^-X", "0", .high = 8},
    {"seed", "S", TS_OPTION_SEED, offsetof(generator, tree.seed), "The same seed gives the same tree", "0"},
    {0},
};

static ts_status plan(void *state, ts_run *run, ts_error *error)
{
    (void)error;
    generator *self = state;
    ts_random_tree *tree = &self->tree;
    ts_random_tree_plan(tree);
    const int64_t nodes = tree->layer_offset[tree->layers];
    self->weighted = tree->skew > 0;
    self->rows = ts_batch_evenly(tree->items, tree->layers * (int64_t)sizeof(int32_t), run->batch_bytes);
    self->nodes = ts_batch_evenly(nodes, sizeof(int32_t) + sizeof(double), run->batch_bytes);
    run->batches = self->rows.batches + self->nodes.batches;

    ts_output *output = run->output;
    ts_output_stream(output, &(ts_dataset){"travel", TS_INT32, .rank = 2, .shape = {tree->items, tree->layers}});
    ts_output_stream(output, &(ts_dataset){"layer", TS_INT32, .rank = 1, .shape = {nodes}});
    if (self->weighted)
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
    if (batch->index < self->rows.batches) {
        const ts_span rows = ts_even_batch(self->rows, batch->index);
        if (ts_buffer_resize(&out[TRAVEL], rows.count * self->tree.layers, sizeof(int32_t), error))
            return TS_FAILED;
        ts_random_tree_travel(&self->tree, rows, out[TRAVEL].data);
        return TS_OK;
    }
    const ts_span nodes = ts_even_batch(self->nodes, batch->index - self->rows.batches);
    const ts_span with_root =
        nodes.first == 0 ? (ts_span){0, nodes.count + 1} : (ts_span){nodes.first + 1, nodes.count};
    if (ts_buffer_resize(&out[LAYER], nodes.count, sizeof(int32_t), error) ||
        (self->weighted && ts_buffer_resize(&out[WEIGHTS], with_root.count, sizeof(double), error)))
        return TS_FAILED;
    ts_random_tree_layer(&self->tree, nodes, out[LAYER].data);
    if (self->weighted)
        ts_random_tree_weights(&self->tree, with_root, out[WEIGHTS].data);
    return TS_OK;
}

const ts_command ts_generate_tree_command = {
    .name = "generate tree",
    .arguments = "-o OUT --items N",
    .summary = "Write a seeded, balanced tree",
    .example = "treeslice generate tree --items 50000 -o tree.h5",
    .state_bytes = sizeof(generator),
    .options = {{options, 0}},
    .job = {.open = plan, .common_bytes = sizeof(generator), .compute = compute},
};
