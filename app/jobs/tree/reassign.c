#include "core/tree/reassign.h"

#include "app/jobs/tree/tree.h"
#include "io/tree/hdf5.h"

#include <inttypes.h>

typedef struct {
    const ts_tree_reassign_options *options;
    ts_item_table queries;
    ts_ids ids;
    ts_buffer old_block, topology_block, embeddings, block, travel;
} reassign_state;

static ts_replicated init(void *state, const void *options)
{
    reassign_state *self = state;
    self->options = options;
    return (ts_replicated){0};
}

static ts_status move_items(reassign_state *self, const ts_tree *tree, ts_report *report, ts_error *error)
{
    const ts_topology topology = ts_topology_view(&self->topology_block, tree);
    ts_reassignment result;
    if (ts_tree_reassign(&self->block, &result, tree, &topology,
                         &(ts_reassign_options){&self->queries, .gap = self->options->gap}, error))
        return error->status;
    ts_report_note(report, "moved %" PRId64 " of %" PRId64 " items; the objective went from %.9g to %.9g", result.moved,
                   tree->items, result.before, result.after);
    ts_report_number(report, "items", (double)tree->items);
    ts_report_number(report, "moved", (double)result.moved);
    ts_report_number(report, "objective_before", result.before);
    ts_report_number(report, "objective_after", result.after);
    return TS_OK;
}

static void free_inputs(reassign_state *self)
{
    ts_item_table_free(&self->queries);
    ts_buffer_free(&self->old_block);
    ts_buffer_free(&self->topology_block);
    ts_buffer_free(&self->embeddings);
}

static ts_status load(void *state, ts_run *run, ts_error *error)
{
    reassign_state *self = state;
    const ts_tree_reassign_options *options = self->options;
    if (ts_tree_source_load(run->inputs, &options->tree, TS_TREE_EVERYTHING, &self->old_block, error) ||
        ts_tree_source_link(&options->tree, &self->old_block, &self->topology_block, error) ||
        (options->tree.tree && ts_tree_ids_open(&self->ids, run->inputs, options->tree.tree, error)) ||
        ts_item_source_read(&options->queries, TS_BY_KMEANS, run->inputs, &self->queries, &self->ids, error))
        return error->status;
    ts_tree tree = ts_tree_view(&self->old_block);
    if (options->embeddings &&
        ts_node_embeddings_read(&self->embeddings, &tree, run->inputs, options->embeddings, error))
        return TS_FAILED;
    ts_node_embeddings_attach(&tree, &self->embeddings);
    /* Moving the items changes no size, so a dry run leaves them. */
    if (!run->dry_run) {
        if (move_items(self, &tree, run->report, error))
            return error->status;
        free_inputs(self);
        tree = ts_tree_view(&self->block);
    }
    if (ts_tree_declare(run->output, &tree, &self->travel, error))
        return TS_FAILED;
    return ts_tree_declare_ids(run->output, &tree, &self->ids, error);
}

static void close_job(void *state)
{
    reassign_state *self = state;
    free_inputs(self);
    ts_ids_close(&self->ids);
    ts_buffer_free(&self->block);
    ts_buffer_free(&self->travel);
}

const ts_job ts_tree_reassign_job = {
    .state_bytes = sizeof(reassign_state),
    .init = init,
    .load = load,
    .close = close_job,
};
