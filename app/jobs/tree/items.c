#include "app/jobs/tree/items.h"

#include "io/array/matrix.h"
#include "io/ragged/events.h"
#include "io/tree/hdf5.h"
#include "io/tree/item_names.h"

ts_tree_method ts_item_source_method(const ts_item_source *source, ts_inputs *inputs)
{
    ts_node node = {0};
    ts_error ignored; /* reading the input will say what is wrong with it */
    const bool events = ts_input_means_hdf5(source->input) &&
                        ts_node_find(&node, inputs, source->input, ts_lists_items, "events", &ignored) == TS_OK;
    ts_node_close(&node);
    return events ? TS_BY_CATEGORY : TS_BY_KMEANS;
}

ts_status ts_item_source_check(const ts_item_source *source, ts_tree_method method, ts_error *error)
{
    if (method == TS_BY_KMEANS && source->embeddings)
        return ts_invalid(
            error, TS_PARAM(embeddings) " is for " TS_PARAM(method) " category; k-means takes its embeddings as INPUT");
    if (method == TS_BY_CATEGORY && source->ids && !source->embeddings)
        return ts_invalid(error, TS_PARAM(ids) " names the rows of " TS_PARAM(embeddings) ", which is not given");
    return TS_OK;
}

static bool holds_vectors(const ts_node *node)
{
    return ts_is_matrix(node) || ts_is_tree(node);
}

static ts_status join_ids(ts_ids *ids, ts_inputs *inputs, const char *input, ts_node_predicate *fits, ts_error *error)
{
    ts_ids other = {0};
    const bool failed =
        input && (ts_ids_open_input(&other, inputs, input, fits, "item", error) || ts_ids_join(ids, &other, error));
    ts_ids_close(&other);
    return failed ? error->status : TS_OK;
}

ts_status ts_item_source_read(const ts_item_source *source, ts_tree_method method, ts_inputs *inputs,
                              ts_item_table *items, ts_ids *ids, ts_error *error)
{
    ts_item_table vectors = {0};
    ts_item_table events = {0};
    bool failed = ts_item_source_check(source, method, error) ||
                  (method == TS_BY_KMEANS ? ts_item_table_read_vectors(items, inputs, source->input, source->ids, error)
                                          : ts_item_table_read_events(items, inputs, source->input, error)) ||
                  join_ids(ids, inputs, source->input, method == TS_BY_KMEANS ? holds_vectors : ts_lists_items, error);
    if (!failed && source->embeddings)
        failed = ts_item_table_read_vectors(&vectors, inputs, source->embeddings, source->ids, error) ||
                 join_ids(ids, inputs, source->embeddings, holds_vectors, error);
    if (!failed && source->counts)
        failed = ts_item_table_read_events(&events, inputs, source->counts, error) ||
                 join_ids(ids, inputs, source->counts, ts_lists_items, error);
    failed = failed || join_ids(ids, inputs, source->ids, ts_is_list, error) ||
             ts_item_table_renumber(items, ids, true, error) ||
             (source->embeddings && (ts_item_table_renumber(&vectors, ids, false, error) ||
                                     ts_item_table_take_vectors(items, &vectors, error))) ||
             (source->counts && ts_item_table_take_counts(items, &events, error));
    ts_item_table_free(&vectors);
    ts_item_table_free(&events);
    return failed ? error->status : TS_OK;
}

int64_t ts_first_unnamed(const ts_ids *ids, const ts_tree *tree)
{
    for (int64_t row = 0; ids->names.count > 0 && row < tree->items; row++)
        if (!ts_names_text(&ids->names, ts_tree_item(tree, row)))
            return row;
    return -1;
}

ts_status ts_tree_declare_ids(ts_output *output, const ts_tree *tree, ts_ids *ids, ts_error *error)
{
    if (tree->item_ids && ts_first_unnamed(ids, tree) < 0)
        return ts_ids_declare_names(ids, output, tree->item_ids, tree->items, error);
    ts_numbering_declare(output, "item", &ids->numbering);
    return TS_OK;
}
