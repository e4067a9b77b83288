#include "io/ragged/events.h"

#include "io/hdf5/attribute.h"

#include <inttypes.h>
#include <string.h>

bool ts_is_events(const ts_node *node)
{
    return ts_is_ragged(node) && (ts_node_has(node, "user_ids") || ts_node_has(node, "item_ids"));
}

bool ts_is_examples(const ts_node *node)
{
    return ts_node_has(node, "history") && (ts_node_has(node, "target") || ts_node_has(node, "truth"));
}

/* Opens a list of integers, if it is there, that has one for each of `count` things. */
static ts_status open_list(ts_array *array, const ts_node *node, const char *path, int64_t count, const char *noun,
                           ts_error *error)
{
    if (!ts_node_has(node, path))
        return TS_OK;
    if (ts_array_open_integers(array, node, path, 1, error))
        return TS_FAILED;
    if (array->count != count)
        return ts_fail(error, "%s: has %" PRId64 " entries, but there are %" PRId64 " %s", array->name, array->count,
                       count, noun);
    return TS_OK;
}

static ts_status open_items(ts_events *events, const ts_node *node, ts_error *error)
{
    if (ts_node_has(node, "item_ids") && ts_array_open_integers(&events->item_ids, node, "item_ids", 1, error))
        return TS_FAILED;
    const int64_t items = events->item_ids.count;
    if (open_list(&events->item_categories, node, "item_categories", items, "item_ids", error))
        return TS_FAILED;
    return open_list(&events->item_counts, node, "item_counts", items, "item_ids", error);
}

static ts_status read_time_unit(ts_events *events, const ts_node *node, ts_error *error)
{
    ts_node times = {0};
    if (ts_node_open(&times, node, "times", error))
        return TS_FAILED;
    for (ts_time_unit unit = TS_SECONDS; unit <= TS_NANOSECONDS; unit++)
        if (ts_attribute_is(&times, "unit", ts_time_unit_name(unit)))
            events->time_unit = unit;
    ts_node_close(&times);
    return TS_OK;
}

ts_status ts_events_open(ts_events *events, const ts_node *node, ts_error *error)
{
    const ts_ragged *ragged = &events->ragged;
    if (ts_ragged_open(&events->ragged, node, error))
        return TS_FAILED;
    if (ragged->depth != 1)
        return ts_fail(error, "%s: has %d levels, but events have one, a sequence for each user", node->name,
                       ragged->depth);
    if (ragged->values.rank != 1 || !ts_type_is_integer(ragged->values.type))
        return ts_fail(error, "%s: is not a list of whole-number item ids", ragged->values.name);
    if (open_list(&events->times, node, "times", ragged->values.count, "events", error) ||
        open_list(&events->user_ids, node, "user_ids", ts_ragged_count(ragged, 0), "users", error) ||
        open_items(events, node, error))
        return TS_FAILED;
    return events->times.storage ? read_time_unit(events, node, error) : TS_OK;
}

ts_status ts_events_open_input(ts_events *events, ts_inputs *inputs, const char *input, ts_node_predicate *fits,
                               ts_error *error)
{
    ts_node node = {0};
    ts_status status = ts_node_find(&node, inputs, input, fits, "events", error);
    if (status == TS_OK && ts_is_examples(&node))
        status = ts_fail(error, "%s: holds examples, not events; give the file that import wrote", node.name);
    if (status == TS_OK)
        status = ts_events_open(events, &node, error);
    ts_node_close(&node);
    return status;
}

bool ts_lists_items(const ts_node *node)
{
    return ts_is_events(node) || (ts_is_examples(node) && ts_node_has(node, "target"));
}

ts_status ts_events_open_items(ts_events *events, ts_inputs *inputs, const char *input, ts_error *error)
{
    ts_node node = {0};
    bool failed = ts_node_find(&node, inputs, input, ts_lists_items, "events or training examples", error) ||
                  open_items(events, &node, error);
    memcpy(events->ragged.name, node.name, sizeof node.name);
    if (!failed && !events->item_ids.storage)
        failed = ts_fail(error, "%s: has no item_ids", node.name);
    ts_node_close(&node);
    return failed ? TS_FAILED : TS_OK;
}

void ts_events_close(ts_events *events)
{
    ts_ragged_close(&events->ragged);
    ts_array_close(&events->times);
    ts_array_close(&events->user_ids);
    ts_array_close(&events->item_ids);
    ts_array_close(&events->item_categories);
    ts_array_close(&events->item_counts);
}
