#include "app/cli/tree_options.h"
#include "app/jobs/job.h"
#include "io/tree/hdf5.h"
#include "io/tree/item_table.h"

typedef struct {
    ts_tree_options source;
    const char *embeddings_input;
    ts_buffer block, embeddings, travel;
} import_state;

static const ts_option options[] = {
    {"embeddings", "INPUT", TS_OPTION_TEXT, offsetof(import_state, embeddings_input),
     "Give the nodes these embeddings: the root's, then in layer order"},
    {0},
};

static ts_status load(void *state, ts_run *run, ts_error *error)
{
    import_state *self = state;
    if (ts_tree_argument_load(&self->source, run, TS_TREE_EVERYTHING, &self->block, error))
        return error->status;
    ts_tree tree = ts_tree_view(&self->block);
    if (self->embeddings_input &&
        ts_node_embeddings_read(&self->embeddings, &tree, run->inputs, self->embeddings_input, error))
        return TS_FAILED;
    ts_node_embeddings_attach(&tree, &self->embeddings);
    return ts_tree_declare(run->output, &tree, &self->travel, error);
}

static void close_job(void *state)
{
    import_state *self = state;
    ts_buffer_free(&self->block);
    ts_buffer_free(&self->embeddings);
    ts_buffer_free(&self->travel);
}

const ts_command ts_tree_import_command = {
    .name = "tree import",
    .arguments = "TREE -o OUT",
    .summary = "Convert Paddle's or XDL's tree to HDF5",
    .example = "treeslice tree import tree.pb -o tree.h5\n"
               "treeslice tree import tree.h5 --embeddings nodes.npy -o trained.h5",
    .max_inputs = 1,
    .state_bytes = sizeof(import_state),
    .options = {{ts_tree_option_table, offsetof(import_state, source)}, {options}},
    .job = {.load = load, .close = close_job},
};
