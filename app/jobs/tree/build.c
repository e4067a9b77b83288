#include "app/jobs/job.h"
#include "io/tree/hdf5.h"
#include "io/tree/item_table.h"
#include "io/tree/tree_file.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    int method; /* ts_tree_method */
    int64_t branch;
    const char *ids, *counts, *embeddings;

    ts_item_table items;
    ts_buffer block, travel;
    double spread[TS_MAX_BALANCED_LAYERS + 1];
} build_state;

static const ts_option options[] = {
    {"method", "category|kmeans", TS_OPTION_CHOICE, offsetof(build_state, method),
     "Group the items of events by category, or cluster item embeddings", .required = true},
    {"branch", "B", TS_OPTION_INTEGER, offsetof(build_state, branch), "The most children that a node has", "2", 2,
     TS_MAX_BRANCH},
    {"ids", "INPUT", TS_OPTION_TEXT, offsetof(build_state, ids), "The item of each row of a matrix of embeddings"},
    {"counts", "INPUT", TS_OPTION_TEXT, offsetof(build_state, counts), "Take the items' weights from these events"},
    {"embeddings", "INPUT", TS_OPTION_TEXT, offsetof(build_state, embeddings),
     "Item embeddings for a tree by category, to average into its nodes"},
    {0},
};

static ts_status read_items(build_state *self, ts_inputs *inputs, const char *input, ts_error *error)
{
    const bool kmeans = self->method == TS_BY_KMEANS;
    if (kmeans && self->embeddings)
        return ts_invalid(error, "--embeddings is for --method category; k-means takes its embeddings as INPUT");
    if (!kmeans && self->ids && !self->embeddings)
        return ts_invalid(error, "--ids names the rows of --embeddings, which is not given");
    ts_item_table vectors = {0};
    ts_item_table events = {0};
    bool failed = kmeans ? ts_item_table_read_vectors(&self->items, inputs, input, self->ids, error)
                         : ts_item_table_read_events(&self->items, inputs, input, error);
    if (!failed && self->embeddings)
        failed = ts_item_table_read_vectors(&vectors, inputs, self->embeddings, self->ids, error) ||
                 ts_item_table_take_vectors(&self->items, &vectors, error);
    if (!failed && self->counts)
        failed = ts_item_table_read_events(&events, inputs, self->counts, error) ||
                 ts_item_table_take_counts(&self->items, &events, error);
    ts_item_table_free(&vectors);
    ts_item_table_free(&events);
    return failed ? error->status : TS_OK;
}

static void report(const build_state *self, ts_run *run, const ts_tree *tree)
{
    ts_run_say(run, "%" PRId64 " items, %d layers, %" PRId64 " nodes below the root", tree->items, tree->layers,
               tree->nodes);
    ts_run_report(run, "items", (double)tree->items);
    ts_run_report(run, "layers", tree->layers);
    ts_run_report(run, "nodes", (double)tree->nodes);
    if (!tree->embeddings || run->dry_run)
        return;
    ts_run_say(run, "layer       nodes  mean squared distance");
    for (int layer = 0; layer <= tree->layers; layer++) {
        char key[48];
        snprintf(key, sizeof key, "mean_squared_distance_%d", layer);
        ts_run_report(run, key, self->spread[layer]);
        ts_run_say(run, "%5d  %10" PRId64 "  %.6g", layer, layer ? ts_tree_layer_size(tree, layer - 1) : 1,
                   self->spread[layer]);
    }
}

static ts_status load(void *state, ts_run *run, ts_error *error)
{
    build_state *self = state;
    if (read_items(self, run->inputs, run->arguments[0], error))
        return error->status;
    if (self->method == TS_BY_CATEGORY && !self->items.categories.data)
        ts_run_say(run, "%s has no item_categories, so its items keep their order", self->items.name);
    /* The order of the items changes no size, so a dry run does not cluster them. */
    const ts_tree_method method = run->dry_run ? TS_BY_CATEGORY : (ts_tree_method)self->method;
    if (ts_tree_build(&self->block, &self->items, method, self->branch, self->spread, error))
        return TS_FAILED;
    const ts_tree tree = ts_tree_view(&self->block);
    if (ts_tree_declare(run->output, &tree, &self->travel, error))
        return TS_FAILED;
    if (tree.embeddings)
        ts_output_vector(run->output, "mean_squared_distance", TS_FLOAT64, tree.layers + 1, self->spread);
    report(self, run, &tree);
    return TS_OK;
}

static void close_job(void *state)
{
    build_state *self = state;
    ts_item_table_free(&self->items);
    ts_buffer_free(&self->block);
    ts_buffer_free(&self->travel);
}

const ts_command ts_tree_build_command = {
    .name = "tree build",
    .arguments = "INPUT -o OUT --method category|kmeans",
    .summary = "Build a balanced tree by category or by k-means",
    .example = "treeslice tree build events.h5 --method category -o tree.h5\n"
               "treeslice tree build items.npy --method kmeans --ids ids.npy --counts events.h5 -o tree.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .state_bytes = sizeof(build_state),
    .options = {{options}},
    .job = {.load = load, .close = close_job},
};
