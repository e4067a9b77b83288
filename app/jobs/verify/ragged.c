/* Ragged tensors, and the events and examples that are made of them. */
#include "app/jobs/verify/checks.h"

#include "core/batch/ragged.h"
#include "io/ragged/events.h"

#include <inttypes.h>

static ts_status check_levels(const ts_ragged *ragged, ts_error *error)
{
    ts_level_statistics unused;
    for (int level = 0; level < ragged->depth; level++)
        if (ts_level_measure(ragged, level, &unused, error))
            return TS_FAILED;
    return TS_OK;
}

ts_status ts_verify_ragged(const ts_node *node, ts_error *error)
{
    ts_ragged ragged = {0};
    const bool failed = ts_ragged_open(&ragged, node, error) || check_levels(&ragged, error);
    ts_ragged_close(&ragged);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_verify_carried_levels(const ts_node *node, const char *rows, ts_error *error)
{
    ts_ragged ragged = {0};
    const bool failed = ts_ragged_open_over(&ragged, node, rows, error) || check_levels(&ragged, error);
    ts_ragged_close(&ragged);
    return failed ? TS_FAILED : TS_OK;
}

typedef struct {
    ts_buffer offsets, values;
} event_buffers;

static ts_status check_times(void *context, ts_span users, void *buffers, ts_error *error)
{
    event_buffers *work = buffers;
    const ts_events *events = context;
    if (ts_verify_offsets(&events->ragged.level[0].rows, users, &work->offsets, error))
        return TS_FAILED;
    const ts_offsets offsets = {work->offsets.data, users.count};
    const int64_t block = ts_verify_block(events->times.chunk_bytes, events->times.type);
    const int64_t end = offsets.at[users.count];
    for (int64_t first = offsets.at[0]; first < end; first += block) {
        const ts_span span = {first, ts_min(block + 1, end - first)};
        if (ts_verify_read(&events->times, span, &work->values, error))
            return TS_FAILED;
        const int64_t event = ts_find_unsorted(offsets, span, work->values.data, false);
        if (event >= 0)
            return ts_fail(error, "%s: event %" PRId64 " is earlier than the one before it, in sequence %" PRId64,
                           events->times.name, event, users.first + ts_offsets_find(offsets, event));
    }
    return TS_OK;
}

typedef struct {
    const ts_events *events;
    ts_id_map items;
} item_search;

static ts_status find_items(void *context, ts_span block, void *buffers, ts_error *error)
{
    event_buffers *work = buffers;
    const item_search *search = context;
    const ts_array *values = &search->events->ragged.values;
    if (ts_verify_read(values, block, &work->values, error))
        return TS_FAILED;
    const int64_t *item = work->values.data;
    for (int64_t i = 0; i < block.count; i++)
        if (search->items.ids.count == 0 || ts_id_map_find(&search->items, item[i]) < 0)
            return ts_fail(error, "%s: event %" PRId64 " has item %" PRId64 ", which is not in %s", values->name,
                           block.first + i, item[i], search->events->item_ids.name);
    return TS_OK;
}

static ts_status index_items(const ts_array *item_ids, ts_buffer *ids, ts_buffer *slots, ts_id_map *items,
                             ts_error *error)
{
    if (item_ids->count == 0)
        return TS_OK;
    if (item_ids->count > INT32_MAX)
        return ts_fail(error, "%s: has more than %d items, which is the limit", item_ids->name, INT32_MAX);
    if (ts_array_load(item_ids, TS_INT64, ids, error))
        return TS_FAILED;
    items->ids = (ts_integers){ids->data, item_ids->count, sizeof(int64_t)};
    items->plan = ts_id_map_choose(items->ids);
    if (ts_buffer_resize(slots, items->plan.slots, sizeof(int32_t), error))
        return TS_FAILED;
    items->slots = slots->data;
    const int64_t repeat = ts_id_map_fill(items->plan, items->ids, slots->data);
    if (repeat >= 0)
        return ts_fail(error, "%s: entry %" PRId64 " repeats item %" PRId64, item_ids->name, repeat,
                       ts_integers_at(items->ids, repeat));
    return TS_OK;
}

static ts_status check_items(const ts_events *events, ts_error *error)
{
    const ts_array *values = &events->ragged.values;
    item_search search = {.events = events};
    ts_buffer ids = {0};
    ts_buffer slots = {0};
    const bool failed =
        index_items(&events->item_ids, &ids, &slots, &search.items, error) ||
        ts_parallel_try(values->count, ts_verify_block(values->chunk_bytes, values->type), find_items, &search, error);
    ts_buffer_free(&slots);
    ts_buffer_free(&ids);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_verify_events(const ts_node *node, ts_error *error)
{
    ts_events events = {0};
    bool failed = ts_events_open(&events, node, error) || check_levels(&events.ragged, error);
    if (!failed && events.times.storage) {
        const ts_rows *users = &events.ragged.level[0].rows;
        const int64_t block = ts_verify_block(events.times.chunk_bytes, events.times.type);
        failed = ts_parallel_try(users->count, ts_verify_rows(users, block), check_times, &events, error);
    }
    if (!failed && events.item_ids.storage)
        failed = check_items(&events, error);
    ts_events_close(&events);
    return failed ? TS_FAILED : TS_OK;
}

/* The walk of the file comes to the group itself later, and reads its levels. */
static ts_status open_group(ts_ragged *ragged, const ts_node *parent, const char *path, ts_error *error)
{
    ts_node group = {0};
    bool failed = ts_node_open(&group, parent, path, error);
    if (!failed && !ts_is_ragged(&group))
        failed = ts_fail(error, "%s: is not " TS_RAGGED_KIND, group.name);
    failed = failed || ts_ragged_open(ragged, &group, error);
    ts_node_close(&group);
    return failed ? TS_FAILED : TS_OK;
}

/* Checks that a group of test users, if it is there, has a sequence for each history. */
static ts_status check_test_group(const ts_node *node, const char *path, const ts_ragged *history, ts_error *error)
{
    if (!ts_node_has(node, path))
        return TS_OK;
    ts_ragged group = {0};
    bool failed = open_group(&group, node, path, error);
    if (!failed && ts_ragged_count(&group, 0) != ts_ragged_count(history, 0))
        failed = ts_fail(error, "%s: has %" PRId64 " sequences, but %s has %" PRId64, group.name,
                         ts_ragged_count(&group, 0), history->name, ts_ragged_count(history, 0));
    ts_ragged_close(&group);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_verify_examples(const ts_node *node, ts_error *error)
{
    ts_ragged history = {0};
    ts_array target = {0};
    ts_array user = {0};
    const bool failed = open_group(&history, node, "history", error) ||
                        ts_ragged_open_sibling(&target, &history, node, "target", 0, error) ||
                        ts_ragged_open_sibling(&user, &history, node, "user", 0, error) ||
                        check_test_group(node, "truth", &history, error) ||
                        check_test_group(node, "seen", &history, error);
    ts_array_close(&user);
    ts_array_close(&target);
    ts_ragged_close(&history);
    return failed ? TS_FAILED : TS_OK;
}
