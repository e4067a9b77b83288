#include "app/jobs/tree/tree.h"
#include "io/tree/easyrec.h"
#include "io/tree/paddle_write.h"
#include "io/tree/pb_write.h"

#include <inttypes.h>

typedef struct {
    const ts_tree *tree;
    const ts_topology *topology;
} linked_tree;

static ts_status write_arrays(const void *context, ts_atomic_file *folder, ts_error *error)
{
    const linked_tree *source = context;
    return ts_tree_write_paddle(folder, source->tree, source->topology, error);
}

static ts_status export_arrays(const ts_run *run, const ts_tree *tree, const ts_topology *topology, ts_error *error)
{
    if (!ts_tree_is_dense(tree))
        ts_report_note(run->report,
                       "nodes are renumbered in layer order, as Paddle needs; node_ids.npy has their old ids");
    return ts_run_write_file(run, ts_is_paddle_member, write_arrays, &(linked_tree){tree, topology}, error);
}

static ts_status write_records(const void *coded, ts_atomic_file *file, ts_error *error)
{
    return ts_pb_tree_write(coded, file, error);
}

static ts_status export_records(const ts_run *run, const ts_pb_tree *coded, ts_error *error)
{
    if (coded->renumbered)
        ts_report_note(run->report, "inner nodes are renumbered as XDL needs: each is %" PRId64 " plus its code",
                       coded->first_id);
    if (coded->dialect == TS_PADDLE_PB && coded->tree->embeddings)
        ts_report_note(run->report,
                       "paddle-pb cannot hold embeddings, so they are left out; the paddle format has them");
    if (coded->branch > 2)
        ts_report_note(run->report,
                       "a node may have %" PRId64 " children, and Paddle's get_layer_codes is right only for 2",
                       coded->branch);
    return ts_run_write_file(run, NULL, write_records, coded, error);
}

static ts_status write_tables(const void *tables, ts_atomic_file *folder, ts_error *error)
{
    return ts_easyrec_tree_write(tables, folder, error);
}

static ts_status export_tables(const char *name, const ts_run *run, const ts_tree *tree, const ts_topology *topology,
                               ts_error *error)
{
    ts_easyrec_tree tables = {0};
    ts_status status = ts_easyrec_tree_init(&tables, tree, topology, error) ? ts_error_at(error, "%s", name) : TS_OK;
    if (status == TS_OK) {
        if (tables.first_id)
            ts_report_note(run->report, "inner nodes are renumbered from %" PRId64 ", above the items",
                           tables.first_id);
        ts_report_note(run->report, "TorchEasyRec's n_cluster is %" PRId64 " for this tree", tables.branch);
        status = ts_run_write_file(run, ts_is_easyrec_member, write_tables, &tables, error);
    }
    ts_easyrec_tree_free(&tables);
    return status;
}

static ts_status export_tree(const ts_tree_export_options *self, const ts_run *run, const ts_tree *tree,
                             const ts_topology *topology, ts_error *error)
{
    if (self->format == TS_EXPORT_PADDLE)
        return export_arrays(run, tree, topology, error);
    if (self->format == TS_EXPORT_EASYREC)
        return export_tables(ts_tree_source_name(&self->tree), run, tree, topology, error);
    ts_pb_tree coded = {0};
    const ts_status status =
        ts_pb_tree_init(&coded, tree, topology, self->format == TS_EXPORT_XDL_PB ? TS_XDL_PB : TS_PADDLE_PB, error)
            ? ts_error_at(error, "%s", ts_tree_source_name(&self->tree))
            : export_records(run, &coded, error);
    ts_pb_tree_free(&coded);
    return status;
}

ts_status ts_tree_export(const void *options, ts_run *run, ts_error *error)
{
    const ts_tree_export_options *self = options;
    ts_buffer tree_block = {0};
    ts_buffer topology_block = {0};
    ts_ids ids = {0};
    const bool failed = ts_tree_source_load(run->inputs, &self->tree, TS_TREE_EVERYTHING, &tree_block, error) ||
                        ts_tree_source_link(&self->tree, &tree_block, &topology_block, error) ||
                        ts_tree_source_ids(run->inputs, &self->tree, &ids, error);
    ts_status status = failed ? error->status : TS_OK;
    if (status == TS_OK) {
        const ts_tree tree = ts_tree_view(&tree_block);
        const ts_topology topology = ts_topology_view(&topology_block, &tree);
        status = export_tree(self, run, &tree, &topology, error);
        if (status == TS_OK && ts_numbering_is_text(&ids.numbering))
            ts_report_note(run->report,
                           "this format cannot hold the items' names and numbering; keep %s, whose item_names say what "
                           "each number means",
                           ids.name);
        if (status == TS_OK)
            ts_report_note(run->report, "%s %s: %" PRId64 " items in %d layers", run->dry_run ? "would write" : "wrote",
                           run->output_name, tree.items, tree.layers);
    }
    ts_ids_close(&ids);
    ts_buffer_free(&topology_block);
    ts_buffer_free(&tree_block);
    return status;
}
