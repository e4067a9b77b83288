#include "app/command.h"
#include "app/tree_options.h"
#include "io/catalogue.h"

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

static ts_status load(void *context, ts_run *run, ts_error *error)
{
    import_state *state = context;
    if (ts_tree_argument_load(&state->source, run, TS_TREE_EVERYTHING, &state->block, error))
        return error->status;
    ts_tree tree = ts_tree_view(&state->block);
    if (state->embeddings_input && ts_node_embeddings_read(&state->embeddings, &tree, state->embeddings_input, error))
        return TS_FAILED;
    ts_node_embeddings_attach(&tree, &state->embeddings);
    return ts_tree_declare(run->output, &tree, &state->travel, error);
}

static void close_job(void *context)
{
    import_state *state = context;
    ts_buffer_free(&state->block);
    ts_buffer_free(&state->embeddings);
    ts_buffer_free(&state->travel);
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
