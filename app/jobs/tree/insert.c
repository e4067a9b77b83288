#include "core/tree/insert.h"

#include "app/jobs/tree/tree.h"
#include "io/tree/hdf5.h"

#include <inttypes.h>

typedef struct {
    const ts_tree_insert_options *options;
    ts_item_table items;
    ts_ids ids;
    ts_buffer old_block, topology_block, travel;
    ts_insertion insertion;
} insert_state;

static ts_replicated init(void *state, const void *options)
{
    insert_state *self = state;
    self->options = options;
    return (ts_replicated){0};
}

static void report(const ts_insertion *insertion, ts_report *to, const ts_tree *tree)
{
    const int64_t first_row = 1 + tree->nodes - insertion->added;
    if (insertion->added == 0)
        ts_report_note(to, "the tree has every item already");
    else
        ts_report_note(to, "added %" PRId64 " items, whose leaves have the rows %" PRId64 "..%" PRId64,
                       insertion->added, first_row, tree->nodes);
    if (insertion->unrelated > 0)
        ts_report_note(to, "%" PRId64 " of them share no category with an old item, and went where there was room",
                       insertion->unrelated);
    ts_report_note(
        to, "drift from balance: %.1f%% of the items would have to move; the fullest parent has %" PRId64 " leaves",
        100 * insertion->drift, insertion->most_children);
    ts_report_number(to, "items", (double)tree->items);
    ts_report_number(to, "nodes", (double)tree->nodes);
    ts_report_number(to, "added", (double)insertion->added);
    ts_report_number(to, "first_new_row", (double)first_row);
    ts_report_number(to, "drift", insertion->drift);
    ts_report_number(to, "most_children", (double)insertion->most_children);
}

static ts_status load(void *state, ts_run *run, ts_error *error)
{
    insert_state *self = state;
    const ts_tree_insert_options *options = self->options;
    const ts_tree_method method =
        options->method < 0 ? ts_item_source_method(&options->items, run->inputs) : (ts_tree_method)options->method;
    if (ts_tree_source_load(run->inputs, &options->tree, TS_TREE_EVERYTHING, &self->old_block, error) ||
        ts_tree_source_link(&options->tree, &self->old_block, &self->topology_block, error) ||
        (options->tree.tree && ts_tree_ids_open(&self->ids, run->inputs, options->tree.tree, error)) ||
        ts_ids_load(&self->ids, error))
        return error->status;
    const bool named = self->ids.names.count > 0;
    if (ts_item_source_read(&options->items, method, run->inputs, &self->items, &self->ids, error))
        return error->status;
    if (method == TS_BY_CATEGORY && !self->items.categories.data)
        ts_report_note(run->report, "%s has no item_categories, so new items go to the emptiest parents",
                       self->items.name);
    const ts_tree old = ts_tree_view(&self->old_block);
    const ts_topology topology = ts_topology_view(&self->topology_block, &old);
    if (ts_tree_insert(&self->insertion, &old, &topology, &self->items,
                       &(ts_insert_options){method, options->max_children, options->reweight}, error))
        return error->status;
    ts_buffer_free(&self->old_block);
    ts_buffer_free(&self->topology_block);

    const ts_tree tree = ts_tree_view(&self->insertion.block);
    const int64_t unnamed = named ? ts_first_unnamed(&self->ids, &tree) : -1;
    if (unnamed >= 0)
        return ts_fail(error,
                       "%s: item %" PRId64
                       " has no name, as the tree's items have; give the events that name it with " TS_PARAM(counts),
                       self->items.name, ts_tree_item(&tree, unnamed));
    if (ts_tree_declare(run->output, &tree, &self->travel, error) ||
        ts_tree_declare_ids(run->output, &tree, &self->ids, error))
        return TS_FAILED;
    ts_output_vector(run->output, "start_rows", TS_INT64, self->insertion.added, self->insertion.start_rows.data);
    report(&self->insertion, run->report, &tree);
    return TS_OK;
}

static void close_job(void *state)
{
    insert_state *self = state;
    ts_item_table_free(&self->items);
    ts_ids_close(&self->ids);
    ts_buffer_free(&self->old_block);
    ts_buffer_free(&self->topology_block);
    ts_buffer_free(&self->travel);
    ts_insertion_free(&self->insertion);
}

const ts_job ts_tree_insert_job = {
    .state_bytes = sizeof(insert_state),
    .init = init,
    .load = load,
    .close = close_job,
};
