#include "app/jobs/tree/tree.h"
#include "io/tree/hdf5.h"
#include "io/tree/item_table.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    const ts_tree_build_options *options;
    ts_item_table items;
    ts_ids ids;
    ts_buffer block, travel;
    double spread[TS_MAX_BALANCED_LAYERS + 1];
} build_state;

static ts_replicated init(void *state, const void *options)
{
    build_state *self = state;
    self->options = options;
    return (ts_replicated){0};
}

static void report(const build_state *self, ts_run *run, const ts_tree *tree)
{
    ts_report_note(run->report, "%" PRId64 " items, %d layers, %" PRId64 " nodes below the root", tree->items,
                   tree->layers, tree->nodes);
    ts_report_number(run->report, "items", (double)tree->items);
    ts_report_number(run->report, "layers", tree->layers);
    ts_report_number(run->report, "nodes", (double)tree->nodes);
    if (!tree->embeddings || run->dry_run)
        return;
    ts_report_note(run->report, "layer       nodes  mean squared distance");
    for (int layer = 0; layer <= tree->layers; layer++) {
        char key[48];
        snprintf(key, sizeof key, "mean_squared_distance_%d", layer);
        ts_report_number(run->report, key, self->spread[layer]);
        ts_report_note(run->report, "%5d  %10" PRId64 "  %.6g", layer, layer ? ts_tree_layer_size(tree, layer - 1) : 1,
                       self->spread[layer]);
    }
}

static ts_status load(void *state, ts_run *run, ts_error *error)
{
    build_state *self = state;
    if (ts_item_source_read(&self->options->items, self->options->method, run->inputs, &self->items, &self->ids, error))
        return error->status;
    if (self->options->method == TS_BY_CATEGORY && !self->items.categories.data)
        ts_report_note(run->report, "%s has no item_categories, so its items keep their order", self->items.name);
    /* The order of the items changes no size, so a dry run does not cluster them. */
    const ts_build_options how = {run->dry_run ? TS_BY_CATEGORY : self->options->method,
                                  {self->options->branch.value, self->options->branch.count},
                                  run->isa};
    if (ts_tree_build(&self->block, &self->items, &how, self->spread, error))
        return TS_FAILED;
    const ts_tree tree = ts_tree_view(&self->block);
    if (ts_tree_declare(run->output, &tree, &self->travel, error) ||
        ts_tree_declare_ids(run->output, &tree, &self->ids, error))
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
    ts_ids_close(&self->ids);
    ts_buffer_free(&self->block);
    ts_buffer_free(&self->travel);
}

const ts_job ts_tree_build_job = {
    .state_bytes = sizeof(build_state),
    .init = init,
    .load = load,
    .close = close_job,
};
