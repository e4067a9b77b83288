#include "io/ragged/truth.h"

#include "io/hdf5/find.h"

#include <inttypes.h>

static bool holds_truth(const ts_node *node)
{
    return ts_node_has(node, "truth") || ts_is_ragged(node) || ts_is_list(node);
}

static ts_status open_node(ts_truth *truth, const ts_node *node, ts_error *error)
{
    if (ts_node_is_dataset(node))
        return ts_list_open_node(&truth->list, node, NULL, error);
    if (ts_ragged_open(&truth->ragged, node, error))
        return TS_FAILED;
    const ts_array *values = &truth->ragged.values;
    if (truth->ragged.depth != 1 || values->rank != 1 || !ts_type_is_integer(values->type))
        return ts_fail(error, "%s: must have one level, of a sequence of item ids for each query", node->name);
    return TS_OK;
}

static ts_status open_group(ts_node *below, const ts_node *test, const char *group, ts_error *error)
{
    if (!ts_node_has(test, group))
        return ts_fail(error, "%s: has no group '%s'; run `treeslice windows` again to get one", test->name, group);
    return ts_node_open(below, test, group, error);
}

static ts_status open_hdf5(ts_truth *truth, ts_inputs *inputs, const char *input, const char *group, ts_error *error)
{
    ts_node found = {0};
    ts_node below = {0};
    const bool failed =
        ts_node_find(&found, inputs, input, holds_truth, "a ragged tensor or an array of items", error) ||
        (ts_node_has(&found, "truth") && open_group(&below, &found, group, error)) ||
        ts_ids_open(&truth->ids, &found, "item", error) || open_node(truth, below.id > 0 ? &below : &found, error);
    ts_node_close(&below);
    ts_node_close(&found);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_truth_open(ts_truth *truth, ts_inputs *inputs, const char *input, const char *group, ts_ids *known,
                        ts_error *error)
{
    if (ts_input_means_hdf5(input) ? open_hdf5(truth, inputs, input, group, error)
                                   : ts_list_open_items(&truth->list, inputs, input, known, error))
        return TS_FAILED;
    if (truth->ragged.depth > 0) {
        truth->name = truth->ragged.name;
        truth->queries = ts_ragged_count(&truth->ragged, 0);
        truth->items = truth->ragged.values.count;
        return TS_OK;
    }
    if (truth->list.uneven_line)
        return ts_fail(error, "%s: line %" PRId64 " is not as long as the first; pad each query's items with -1",
                       truth->list.name, truth->list.uneven_line);
    truth->name = truth->list.name;
    truth->queries = truth->list.rank > 0 ? truth->list.shape[0] : 1;
    truth->items = truth->list.count;
    return ts_list_check_integers(&truth->list, error);
}

void ts_truth_close(ts_truth *truth)
{
    ts_ragged_close(&truth->ragged);
    ts_list_close(&truth->list);
    ts_ids_close(&truth->ids);
}

ts_status ts_truth_gather(const ts_truth *truth, ts_span queries, ts_truth_batch *batch, ts_error *error)
{
    ts_buffer *offsets = &batch->offsets;
    const bool ragged = truth->ragged.depth > 0;
    if (ts_buffer_resize(offsets, queries.count + 1, sizeof(int64_t), error) ||
        (ragged && ts_rows_offsets(&truth->ragged.level[0].rows, queries, offsets->data, error)))
        return TS_FAILED;
    int64_t *at = offsets->data;
    for (int64_t i = 0; !ragged && i <= queries.count; i++)
        at[i] = (queries.first + i) * (truth->items / ts_max(truth->queries, 1));
    const ts_span items = {at[0], at[queries.count] - at[0]};
    for (int64_t i = 0; i <= queries.count; i++)
        at[i] -= items.first;
    return ragged ? ts_array_gather(&truth->ragged.values, &items, 1, &batch->items, error)
                  : ts_list_gather(&truth->list, &items, 1, &batch->items, error);
}
