#include "io/log/earlier.h"

#include "io/array/ids.h"
#include "io/array/read.h"
#include "io/hdf5/strings.h"

#include <inttypes.h>

enum { NAMES_AT_ONCE = 1 << 16, EVENTS_AT_ONCE = 1 << 16 };

static bool lists_ids(const ts_node *node)
{
    return ts_node_has(node, "user_ids") && ts_node_has(node, "item_ids");
}

static int64_t count_of(const ts_buffer *integers)
{
    return integers->size / (int64_t)sizeof(int64_t);
}

static ts_status load_list(const ts_node *node, const char *path, ts_buffer *list, ts_error *error)
{
    ts_array array = {0};
    const bool failed =
        ts_array_open_integers(&array, node, path, 1, error) || ts_array_load(&array, TS_INT64, list, error);
    ts_array_close(&array);
    return failed ? TS_FAILED : TS_OK;
}

/* The first entry that is not above the one before it, or 0. */
static int64_t first_fall(const ts_buffer *list)
{
    const int64_t *values = list->data;
    for (int64_t i = 1; i < count_of(list); i++)
        if (values[i] <= values[i - 1])
            return i;
    return 0;
}

/* The counts are left undefined. */
static ts_status load_items(ts_id_list *items, const ts_node *node, ts_error *error)
{
    if (load_list(node, "item_ids", &items->ids, error))
        return TS_FAILED;
    items->count = count_of(&items->ids);
    if (items->count < 1 || items->count > INT32_MAX)
        return ts_fail(error, "%s: has %" PRId64 " item_ids, but 1..2^31-1 are needed", node->name, items->count);
    if (first_fall(&items->ids))
        return ts_fail(error, "%s: entry %" PRId64 " of item_ids is not above the one before it", node->name,
                       first_fall(&items->ids));
    const bool has_categories = ts_node_has(node, "item_categories");
    if (ts_buffer_resize(&items->counts, items->count, sizeof(int64_t), error) ||
        (has_categories ? load_list(node, "item_categories", &items->categories, error)
                        : ts_buffer_resize(&items->categories, items->count, sizeof(int64_t), error)))
        return TS_FAILED;
    if (count_of(&items->categories) != items->count)
        return ts_fail(error, "%s: its item_categories are not as many as its item_ids", node->name);
    for (int64_t i = 0; !has_categories && i < items->count; i++)
        ((int64_t *)items->categories.data)[i] = TS_NO_CATEGORY;
    return TS_OK;
}

typedef struct {
    ts_buffer text, list, scratch;
} name_buffers;

/* Enters a span of names, and appends their codes. */
static ts_status enter_span(ts_string_dict *names, const ts_node *strings, ts_span span, name_buffers *buffers,
                            ts_buffer *codes, ts_error *error)
{
    buffers->text.size = 0;
    if (ts_strings_read(strings, span, &buffers->text, error) ||
        ts_buffer_resize(&buffers->list, span.count, sizeof(ts_dict_entry), error))
        return TS_FAILED;
    ts_dict_entry *list = buffers->list.data;
    const char *text = buffers->text.data;
    for (int64_t i = 0; i < span.count; text += list[i++].length + 1) {
        list[i] = (ts_dict_entry){.text = text, .length = (int)strnlen(text, TS_LONGEST_NAME + 1)};
        if (list[i].length > TS_LONGEST_NAME)
            return ts_fail(error, "%s: entry %" PRId64 " is longer than the limit of %d bytes", strings->name,
                           span.first + i, TS_LONGEST_NAME);
    }
    if (ts_string_dict_enter(names, list, span.count, &buffers->scratch, error) ||
        ts_buffer_resize(codes, span.first + span.count, sizeof(int64_t), error))
        return TS_FAILED;
    for (int64_t i = 0; i < span.count; i++)
        ((int64_t *)codes->data)[span.first + i] = list[i].code;
    return TS_OK;
}

/* Settles whether a role's ids are text. If so, it enters their names, of which there must be `expected` unless that
 * is -1, and fills `codes`. */
static ts_status enter_names(ts_log *log, ts_role role, const ts_node *node, int64_t expected, ts_buffer *codes,
                             ts_error *error)
{
    ts_log_ids *ids = &log->ids[role];
    const bool text = ts_node_has(node, ts_names_path(role));
    if (ids->kind == (text ? TS_IDS_NUMBERS : TS_IDS_TEXT))
        return ts_fail(error, "%s: its %s ids are %s", node->name, ts_role_name(role),
                       text ? "text, not whole numbers" : "whole numbers, not text");
    if (!text) {
        ids->kind = TS_IDS_NUMBERS;
        return TS_OK;
    }
    ts_node strings = {0};
    if (ts_log_ids_make_text(ids, error) || ts_node_open(&strings, node, ts_names_path(role), error))
        return TS_FAILED;
    const int64_t count = ts_strings_count(&strings);
    name_buffers buffers = {0};
    ts_status status = TS_OK;
    if (count < 0 || (expected >= 0 && count != expected))
        status = ts_fail(error, "%s: is not a list with one string for each %s", strings.name, ts_role_name(role));
    for (int64_t first = 0; first < count && status == TS_OK; first += NAMES_AT_ONCE)
        status = enter_span(&ids->names, &strings, (ts_span){first, ts_min(NAMES_AT_ONCE, count - first)}, &buffers,
                            codes, error);
    ts_buffer_free(&buffers.text);
    ts_buffer_free(&buffers.list);
    ts_buffer_free(&buffers.scratch);
    ts_node_close(&strings);
    return status;
}

/* Gives a role's names the numbers in the dataset `path`, or 1, 2, ... if that is NULL. A slice may list a user twice.
 */
static ts_status assign_numbers(ts_log *log, ts_role role, const ts_node *node, const char *path, ts_error *error)
{
    ts_string_dict *names = &log->ids[role].names;
    ts_buffer numbers = {0}, codes = {0};
    bool failed = (path && ts_node_has(node, ts_names_path(role)) && load_list(node, path, &numbers, error)) ||
                  enter_names(log, role, node, path ? count_of(&numbers) : -1, &codes, error);
    for (int64_t i = 0; i < count_of(&codes) && !failed; i++) {
        const int64_t code = ((const int64_t *)codes.data)[i], had = ts_string_dict_number_of(names, code);
        const int64_t number = numbers.data ? ((const int64_t *)numbers.data)[i] : i + 1;
        if (number < 1 || number > INT32_MAX || (had != 0 && had != number))
            failed = ts_fail(error, "%s: entry %" PRId64 " of %s is repeated, or its id is not in 1..2^31-1",
                             node->name, i, ts_names_path(role));
        ts_string_dict_assign(names, code, number);
    }
    ts_buffer_free(&numbers);
    ts_buffer_free(&codes);
    return failed ? TS_FAILED : TS_OK;
}

/* A file may hold only some of its numbering's ids, so new ones are numbered after the highest that was ever given. */
static ts_status continue_numbering(ts_import *import, ts_role role, const ts_node *node, ts_error *error)
{
    ts_ids ids = {0};
    ts_status status = ts_ids_open(&ids, node, ts_role_name(role), error);
    import->numberings[role] = ids.numbering;
    import->log.ids[role].names.reserved = ts_numbering_highest(&ids.numbering);
    if (status == TS_OK && ts_numbering_is_text(&ids.numbering) && !ts_node_has(node, ts_names_path(role)))
        status = ts_fail(error, "%s: its %s ids are text, but it has no %s", node->name, ts_role_name(role),
                         ts_names_path(role));
    ts_ids_close(&ids);
    return status;
}

static ts_status keep_numbers(ts_import *import, const ts_node *node, ts_error *error)
{
    static const char *const lists[TS_TIME] = {"user_ids", "item_ids", NULL};
    import->keeps_numbers = true;
    for (ts_role role = 0; role < TS_TIME; role++)
        if ((role != TS_CATEGORY || ts_node_has(node, "item_categories")) &&
            (continue_numbering(import, role, node, error) ||
             assign_numbers(&import->log, role, node, lists[role], error)))
            return TS_FAILED;
    return TS_OK;
}

static bool can_be_merged(const ts_node *node)
{
    return ts_is_events(node) && ts_node_has(node, "user_ids");
}

static ts_status find_events(ts_node *node, ts_inputs *inputs, const char *input, ts_error *error)
{
    return ts_node_find(node, inputs, input, can_be_merged, "events with user_ids", error);
}

ts_status ts_import_keep_numbers(ts_import *import, ts_inputs *inputs, const char *input, ts_error *error)
{
    ts_node node = {0};
    const bool failed = find_events(&node, inputs, input, error) || keep_numbers(import, &node, error);
    ts_node_close(&node);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status map_items(ts_id_map *map, const ts_id_list *items, ts_buffer *slots, ts_error *error)
{
    int64_t repeat;
    return ts_id_map_build(map, (ts_integers){items->ids.data, items->count, sizeof(int64_t)}, slots, &repeat, error);
}

ts_status ts_import_reuse_ids(ts_import *import, ts_inputs *inputs, const char *input, ts_error *error)
{
    ts_node node = {0};
    ts_log_ids *items = &import->log.ids[TS_ITEM];
    const bool failed = ts_node_find(&node, inputs, input, lists_ids, "an import", error) ||
                        load_items(&import->earlier, &node, error) || keep_numbers(import, &node, error) ||
                        map_items(&items->numbers, &import->earlier, &import->earlier_slots, error);
    import->earlier_has_categories = !failed && ts_node_has(&node, "item_categories");
    items->closed = input;
    ts_node_close(&node);
    return failed ? TS_FAILED : TS_OK;
}

/* Earlier events, with their short lists in memory. */
typedef struct {
    ts_node node;
    ts_events *file;
    ts_buffer user_ids, offsets;
    ts_id_list items;

    /* If they are turned into rows. */
    ts_buffer codes[TS_TIME]; /* of the names, for text ids */
    ts_id_map item_map;
    ts_buffer slots, values, times;
} earlier_events;

static void free_earlier(earlier_events *earlier)
{
    ts_node_close(&earlier->node);
    ts_buffer_free(&earlier->user_ids);
    ts_buffer_free(&earlier->offsets);
    ts_id_list_free(&earlier->items);
    for (ts_role role = 0; role < TS_TIME; role++)
        ts_buffer_free(&earlier->codes[role]);
    ts_buffer_free(&earlier->slots);
    ts_buffer_free(&earlier->values);
    ts_buffer_free(&earlier->times);
}

static ts_status load_users(earlier_events *earlier, ts_error *error)
{
    const ts_ragged *ragged = &earlier->file->ragged;
    const int64_t users = ts_ragged_count(ragged, 0);
    if (ts_array_load(&earlier->file->user_ids, TS_INT64, &earlier->user_ids, error) ||
        ts_ragged_lengths(ragged, 0, 1, &(ts_span){0, users}, 1, &earlier->offsets, error) ||
        ts_buffer_resize(&earlier->offsets, users + 1, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *offsets = earlier->offsets.data;
    int64_t total = 0;
    for (int64_t user = 0; user < users; user++) {
        const int64_t length = offsets[user];
        offsets[user] = total;
        total += length;
    }
    offsets[users] = total;
    if (total != ragged->values.count)
        return ts_fail(error, "%s: its sequences hold %" PRId64 " of its %" PRId64 " values", ragged->name, total,
                       ragged->values.count);
    return TS_OK;
}

/* Has the events count as a file of the log, with which later ones must agree. */
static ts_status join_schema(ts_log *log, const ts_events *events, ts_error *error)
{
    const bool timed = events->times.storage;
    if (log->files > 0 && timed != log->has[TS_TIME])
        return ts_fail(error, "%s: has %stimes, unlike the inputs before it", events->ragged.name, timed ? "" : "no ");
    if (log->files++ == 0)
        log->tick = ts_time_tick(&(ts_time_form){.unit = events->time_unit});
    if (events->time_unit > log->tick)
        return ts_fail(error, "%s: has times in nanoseconds, so it must be the first input", events->ragged.name);
    log->unit = events->time_unit > log->unit ? events->time_unit : log->unit;
    log->has[TS_USER] = log->has[TS_ITEM] = true;
    log->has[TS_CATEGORY] |= events->item_categories.storage != NULL;
    log->has[TS_TIME] = timed;
    int64_t time = 0;
    if (events->times.count > 0 && ts_array_read(&events->times, (ts_span){0, 1}, TS_INT64, &time, error))
        return TS_FAILED;
    log->undated_events |= events->times.count > 0 && events->time_unit == TS_SECONDS && !ts_time_is_dated(time);
    return TS_OK;
}

/* Whether the events are as an import leaves them. A slice may have its users in any order, and no list of items. */
static ts_status check_sorted(earlier_events *earlier, bool *sorted, ts_error *error)
{
    const ts_events *file = earlier->file;
    *sorted = earlier->items.count > 0 && file->item_counts.storage && !first_fall(&earlier->user_ids) &&
              file->ragged.values.count > 0;
    if (*sorted && ts_array_load(&file->item_counts, TS_INT64, &earlier->items.counts, error))
        return TS_FAILED;
    uint64_t counted = 0;
    for (int64_t i = 0; *sorted && i < earlier->items.count; i++)
        counted += ((const uint64_t *)earlier->items.counts.data)[i];
    *sorted &= counted == (uint64_t)file->ragged.values.count;
    return TS_OK;
}

static ts_status add_as_run(ts_runs *runs, earlier_events *earlier, ts_error *error)
{
    const ts_events *file = earlier->file;
    const ts_run_header header = {count_of(&earlier->user_ids), file->ragged.values.count,
                                  ts_type_working(file->ragged.values.type).width, file->times.storage != NULL,
                                  file->time_unit};
    if (ts_runs_begin(runs, &header, error))
        return TS_FAILED;
    ts_sorted_run *run = ts_runs_at(runs, runs->count - 1);
    ts_buffer_swap(&run->column[TS_RUN_USERS].held, &earlier->user_ids);
    ts_buffer_swap(&run->column[TS_RUN_OFFSETS].held, &earlier->offsets);
    run->column[TS_RUN_VALUES].array = &file->ragged.values;
    run->column[TS_RUN_TIMES].array = header.timed ? &file->times : NULL;
    return ts_id_list_merge(&runs->items, &earlier->items, error);
}

/* Turns the lists into what rows hold, which for text ids is their codes. */
static ts_status encode_lists(ts_log *log, earlier_events *earlier, ts_error *error)
{
    const ts_node *node = &earlier->node;
    ts_buffer *codes = earlier->codes;
    if (enter_names(log, TS_USER, node, count_of(&earlier->user_ids), &codes[TS_USER], error) ||
        enter_names(log, TS_ITEM, node, earlier->items.count, &codes[TS_ITEM], error) ||
        (earlier->file->item_categories.storage && enter_names(log, TS_CATEGORY, node, -1, &codes[TS_CATEGORY], error)))
        return TS_FAILED;
    int64_t *categories = earlier->items.categories.data;
    for (int64_t i = 0; log->ids[TS_CATEGORY].kind == TS_IDS_TEXT && i < earlier->items.count; i++) {
        if (categories[i] == TS_NO_CATEGORY)
            continue;
        if (categories[i] < 1 || categories[i] > count_of(&codes[TS_CATEGORY]))
            return ts_fail(error, "%s: has no name for category %" PRId64, node->name, categories[i]);
        categories[i] = ((const int64_t *)codes[TS_CATEGORY].data)[categories[i] - 1];
    }
    return earlier->items.count > 0 ? map_items(&earlier->item_map, &earlier->items, &earlier->slots, error) : TS_OK;
}

static ts_status add_rows(ts_log *log, earlier_events *earlier, ts_span span, ts_error *error)
{
    const ts_events *file = earlier->file;
    ts_log_rows *rows = &log->rows;
    if (ts_buffer_resize(&earlier->values, span.count, sizeof(int64_t), error) ||
        ts_buffer_resize(&earlier->times, span.count, sizeof(int64_t), error) ||
        ts_buffer_resize(&rows->user_times, rows->count + span.count, sizeof(ts_pair), error) ||
        ts_buffer_resize(&rows->items, rows->count + span.count, sizeof(ts_pair), error) ||
        ts_array_read(&file->ragged.values, span, TS_INT64, earlier->values.data, error) ||
        (file->times.storage && ts_array_read(&file->times, span, TS_INT64, earlier->times.data, error)))
        return TS_FAILED;
    const int64_t *users = earlier->codes[TS_USER].data ? earlier->codes[TS_USER].data : earlier->user_ids.data;
    const int64_t *items = earlier->codes[TS_ITEM].data ? earlier->codes[TS_ITEM].data : earlier->items.ids.data;
    const int64_t *offsets = earlier->offsets.data, *categories = earlier->items.categories.data;
    const int64_t *values = earlier->values.data, *times = earlier->times.data;
    int64_t user = ts_lower_bound(offsets, count_of(&earlier->offsets), span.first + 1) - 1;
    for (int64_t i = 0; i < span.count; i++, rows->count++) {
        while (offsets[user + 1] <= span.first + i)
            user++;
        const int64_t item = items ? ts_id_map_find(&earlier->item_map, values[i]) : 0;
        int64_t ticks = 0;
        if (item < 0)
            return ts_fail(error, "%s: entry %" PRId64 " is not among the item_ids", file->ragged.values.name,
                           span.first + i);
        if (file->times.storage && !ts_time_ticks((ts_decimal){times[i], 0}, file->time_unit, log->tick, &ticks))
            return ts_fail(error, "%s: entry %" PRId64 " is too far from 1970", file->times.name, span.first + i);
        ((ts_pair *)rows->user_times.data)[rows->count] = (ts_pair){users[user], ticks};
        ((ts_pair *)rows->items.data)[rows->count] =
            items ? (ts_pair){items[item], categories[item]} : (ts_pair){values[i], TS_NO_CATEGORY};
    }
    return ts_log_make_room(log, error);
}

static ts_status add_as_rows(ts_log *log, earlier_events *earlier, ts_error *error)
{
    const int64_t count = earlier->file->ragged.values.count;
    if (encode_lists(log, earlier, error))
        return TS_FAILED;
    for (int64_t first = 0; first < count; first += EVENTS_AT_ONCE)
        if (add_rows(log, earlier, (ts_span){first, ts_min(EVENTS_AT_ONCE, count - first)}, error))
            return TS_FAILED;
    return TS_OK;
}

ts_status ts_import_add_events(ts_import *import, ts_inputs *inputs, const char *input, bool lead, ts_error *error)
{
    ts_events later = {0};
    earlier_events earlier = {.file = lead ? &import->merged : &later};
    bool sorted = false;
    const bool failed =
        find_events(&earlier.node, inputs, input, error) || ts_events_open(earlier.file, &earlier.node, error) ||
        join_schema(&import->log, earlier.file, error) || load_users(&earlier, error) ||
        (earlier.file->item_ids.storage && load_items(&earlier.items, &earlier.node, error)) ||
        (lead && check_sorted(&earlier, &sorted, error)) ||
        (sorted ? add_as_run(&import->runs, &earlier, error) : add_as_rows(&import->log, &earlier, error));
    free_earlier(&earlier);
    ts_events_close(&later);
    return failed ? TS_FAILED : TS_OK;
}
