#include "app/jobs/tree/items.h"
#include "app/jobs/tree/tree.h"
#include "io/tree/hdf5.h"
#include "io/tree/item_table.h"

typedef struct {
    const ts_tree_import_options *options;
    ts_ids ids;
    ts_buffer block, embeddings, travel;
} import_state;

static ts_replicated init(void *state, const void *options)
{
    import_state *self = state;
    self->options = options;
    return (ts_replicated){0};
}

static ts_status load(void *state, ts_run *run, ts_error *error)
{
    import_state *self = state;
    if (ts_tree_source_load(run->inputs, &self->options->tree, TS_TREE_EVERYTHING, &self->block, error) ||
        ts_tree_source_ids(run->inputs, &self->options->tree, &self->ids, error))
        return error->status;
    ts_tree tree = ts_tree_view(&self->block);
    if (self->options->embeddings &&
        ts_node_embeddings_read(&self->embeddings, &tree, run->inputs, self->options->embeddings, error))
        return TS_FAILED;
    ts_node_embeddings_attach(&tree, &self->embeddings);
    if (ts_ids_load(&self->ids, error) || ts_tree_declare_ids(run->output, &tree, &self->ids, error))
        return TS_FAILED;
    return ts_tree_declare(run->output, &tree, &self->travel, error);
}

static void close_job(void *state)
{
    import_state *self = state;
    ts_ids_close(&self->ids);
    ts_buffer_free(&self->block);
    ts_buffer_free(&self->embeddings);
    ts_buffer_free(&self->travel);
}

const ts_job ts_tree_import_job = {
    .state_bytes = sizeof(import_state),
    .init = init,
    .load = load,
    .close = close_job,
};
