#include "io/log/import.h"

#include "io/array/ids.h"
#include "io/array/read.h"
#include "io/hdf5/find.h"
#include "io/hdf5/strings.h"

#include <inttypes.h>

enum { NAMES_AT_ONCE = 1 << 16 };

static const char *const names_paths[TS_TIME] = {"user_names", "item_names", "category_names"};

static bool lists_ids(const ts_node *node)
{
    return ts_node_has(node, "user_ids") && ts_node_has(node, "item_ids");
}

static int64_t count_of(const ts_buffer *integers)
{
    return integers->size / (int64_t)sizeof(int64_t);
}

static ts_status load_list(const ts_node *node, const char *path, bool rising, ts_buffer *list, ts_error *error)
{
    ts_array array = {0};
    ts_status status = ts_array_open_integers(&array, node, path, 1, error);
    if (status == TS_OK)
        status = ts_array_load(&array, TS_INT64, list, error);
    const int64_t *values = list->data;
    for (int64_t i = 1; rising && i < array.count && status == TS_OK; i++)
        if (values[i] <= values[i - 1])
            status = ts_fail(error, "%s: entry %" PRId64 " is not above the one before it", array.name, i);
    ts_array_close(&array);
    return status;
}

typedef struct {
    ts_buffer text, list, scratch;
} name_buffers;

/* Enters a span of names with the numbers in `ids`, or with 1, 2, ... if that is NULL. */
static ts_status enter_span(ts_string_dict *names, const ts_node *strings, ts_span span, const int64_t *ids,
                            name_buffers *buffers, ts_error *error)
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
    if (ts_string_dict_enter(names, list, span.count, &buffers->scratch, error))
        return TS_FAILED;
    for (int64_t i = 0, entry = span.first; i < span.count; i++, entry++) {
        const int64_t number = ids ? ids[entry] : entry + 1;
        if (number < 1 || number > INT32_MAX || ts_string_dict_number_of(names, list[i].code) != 0)
            return ts_fail(error, "%s: entry %" PRId64 " is repeated, or its id is not in 1..2^31-1", strings->name,
                           entry);
        ts_string_dict_assign(names, list[i].code, number);
    }
    return TS_OK;
}

static ts_status enter_names(ts_string_dict *names, const ts_node *strings, int64_t count, const int64_t *ids,
                             ts_error *error)
{
    name_buffers buffers = {0};
    ts_status status = TS_OK;
    for (int64_t first = 0; first < count && status == TS_OK; first += NAMES_AT_ONCE)
        status =
            enter_span(names, strings, (ts_span){first, ts_min(NAMES_AT_ONCE, count - first)}, ids, &buffers, error);
    ts_buffer_free(&buffers.text);
    ts_buffer_free(&buffers.list);
    ts_buffer_free(&buffers.scratch);
    return status;
}

static ts_status reuse_names(ts_log *log, ts_role role, const ts_node *node, const ts_buffer *numbers, ts_error *error)
{
    ts_log_ids *ids = &log->ids[role];
    if (!ts_node_has(node, names_paths[role])) {
        if (ids->kind == TS_IDS_TEXT)
            return ts_fail(error, "%s: its %s ids are whole numbers, not text", node->name, ts_role_name(role));
        ids->kind = TS_IDS_NUMBERS;
        return TS_OK;
    }
    ts_node strings = {0};
    if (ts_log_ids_make_text(ids, error) || ts_node_open(&strings, node, names_paths[role], error))
        return TS_FAILED;
    const int64_t count = ts_strings_count(&strings);
    ts_status status;
    if (count < 0 || (numbers && count != count_of(numbers)))
        status = ts_fail(error, "%s: is not a list with one string for each %s", strings.name, ts_role_name(role));
    else
        status = enter_names(&ids->names, &strings, count, numbers ? numbers->data : NULL, error);
    ts_node_close(&strings);
    return status;
}

static ts_status reuse_items(ts_import *import, const ts_node *node, ts_error *error)
{
    ts_item_list *items = &import->earlier;
    if (load_list(node, "item_ids", true, &items->ids, error))
        return TS_FAILED;
    items->count = count_of(&items->ids);
    if (items->count < 1 || items->count > INT32_MAX)
        return ts_fail(error, "%s: has %" PRId64 " item_ids, but 1..2^31-1 are needed", node->name, items->count);
    const ts_integers ids = {items->ids.data, items->count, sizeof(int64_t)};
    const ts_id_map_plan plan = ts_id_map_choose(ids);
    if (ts_buffer_resize(&import->earlier_slots, plan.slots, sizeof(int32_t), error) ||
        ts_buffer_resize(&items->counts, items->count, sizeof(int64_t), error) ||
        ts_buffer_resize(&items->categories, items->count, sizeof(int64_t), error) ||
        reuse_names(&import->log, TS_ITEM, node, &items->ids, error))
        return TS_FAILED;
    ts_id_map_fill(plan, ids, import->earlier_slots.data);
    import->log.ids[TS_ITEM].numbers = (ts_id_map){plan, ids, import->earlier_slots.data};

    import->earlier_has_categories = ts_node_has(node, "item_categories");
    if (!import->earlier_has_categories)
        return TS_OK;
    if (load_list(node, "item_categories", false, &items->categories, error))
        return TS_FAILED;
    if (count_of(&items->categories) != items->count)
        return ts_fail(error, "%s: its item_categories are not as many as its item_ids", node->name);
    return reuse_names(&import->log, TS_CATEGORY, node, NULL, error);
}

/* A file may hold only some of its numbering's users, so new ones are numbered after the highest that was ever given.
 */
static ts_status continue_numberings(ts_import *import, const ts_node *node, ts_error *error)
{
    for (ts_role role = 0; role < TS_TIME; role++) {
        if (!ts_node_has(node, names_paths[role]) || (role == TS_CATEGORY && !import->earlier_has_categories))
            continue;
        ts_ids ids = {0};
        const ts_status status = ts_ids_open(&ids, node, ts_role_name(role), error);
        import->numberings[role] = ids.numbering;
        import->log.ids[role].names.reserved = ts_numbering_highest(&ids.numbering);
        ts_ids_close(&ids);
        if (status)
            return status;
    }
    return TS_OK;
}

ts_status ts_import_reuse_ids(ts_import *import, ts_inputs *inputs, const char *input, ts_error *error)
{
    ts_node node = {0};
    ts_buffer user_ids = {0};
    const bool failed = ts_node_find(&node, inputs, input, lists_ids, "an import", error) ||
                        reuse_items(import, &node, error) || load_list(&node, "user_ids", true, &user_ids, error) ||
                        reuse_names(&import->log, TS_USER, &node, &user_ids, error) ||
                        continue_numberings(import, &node, error);
    import->log.ids[TS_ITEM].closed = input;
    ts_buffer_free(&user_ids);
    ts_node_close(&node);
    return failed ? TS_FAILED : TS_OK;
}

static int64_t id_of(const ts_log_ids *ids, int64_t code)
{
    return ids->kind == TS_IDS_TEXT && code != TS_NO_CATEGORY ? ts_string_dict_number_of(&ids->names, code) : code;
}

/* Replaces the codes of text ids by their numbers. */
static ts_status number_names(ts_import *import, ts_error *error)
{
    ts_log_ids *ids = import->log.ids;
    bool any = false;
    for (ts_role role = 0; role < TS_TIME; role++) {
        any |= ids[role].kind == TS_IDS_TEXT;
        if (ids[role].kind == TS_IDS_TEXT && ts_string_dict_number(&ids[role].names, error))
            return TS_FAILED;
    }
    if (!any)
        return TS_OK;
    ts_pair *user_times = import->log.rows.user_times.data;
#pragma omp parallel for
    for (int64_t i = 0; i < import->log.rows.count; i++)
        user_times[i].key = id_of(&ids[TS_USER], user_times[i].key);
    const ts_log_rows *both[] = {&import->log.rows, &import->category_rows};
    for (int which = 0; which < 2; which++) {
        ts_pair *items = both[which]->items.data;
#pragma omp parallel for
        for (int64_t i = 0; i < both[which]->count; i++)
            items[i] = (ts_pair){id_of(&ids[TS_ITEM], items[i].key), id_of(&ids[TS_CATEGORY], items[i].value)};
    }
    return TS_OK;
}

/* An earlier import's items stand as they are, with this log's counts. */
static ts_status complete_items(ts_import *import, ts_error *error)
{
    ts_item_list *items = &import->sequences.items;
    if (import->earlier.count > 0) {
        ts_item_list_copy_counts(&import->earlier, items);
        if (!import->earlier_has_categories)
            ts_item_list_copy_categories(&import->earlier, items);
        ts_item_list_free(items);
        *items = import->earlier;
        import->earlier = (ts_item_list){0};
    }
    if (!import->has_category_file)
        return TS_OK;
    ts_item_list listed = {0};
    const ts_status status =
        ts_item_list_take(&listed, import->category_rows.items.data, import->category_rows.count, error);
    if (status == TS_OK)
        ts_item_list_copy_categories(items, &listed);
    ts_item_list_free(&listed);
    return status;
}

/* Lists the names of the users and items that are left and, unless ids are reused, closes the gaps in their numbers. */
static ts_status list_names(ts_import *import, ts_error *error)
{
    const ts_log_ids *ids = import->log.ids;
    ts_sequences *sequences = &import->sequences;
    const bool renumber = !ids[TS_ITEM].closed;
    if (ids[TS_USER].kind == TS_IDS_TEXT) {
        int64_t *user_ids = sequences->user_ids.data;
        if (ts_string_dict_list(&ids[TS_USER].names, user_ids, sequences->users, &import->names[TS_USER], error))
            return TS_FAILED;
        for (int64_t i = 0; renumber && i < sequences->users; i++)
            user_ids[i] = i + 1;
    }
    if (ids[TS_ITEM].kind == TS_IDS_TEXT &&
        (ts_string_dict_list(&ids[TS_ITEM].names, sequences->items.ids.data, sequences->items.count,
                             &import->names[TS_ITEM], error) ||
         (renumber && ts_sequences_renumber_items(sequences, error))))
        return TS_FAILED;
    if (ids[TS_CATEGORY].kind != TS_IDS_TEXT)
        return TS_OK;
    const ts_string_dict *categories = &ids[TS_CATEGORY].names;
    return ts_string_dict_list(categories, NULL, categories->numbered.size / (int64_t)sizeof(ts_pair),
                               &import->names[TS_CATEGORY], error);
}

static void extend_numberings(ts_import *import)
{
    const int64_t *numbers[TS_TIME] = {import->sequences.user_ids.data, import->sequences.items.ids.data, NULL};
    for (ts_role role = 0; role < TS_TIME; role++) {
        const ts_buffer *names = &import->names[role];
        if (import->log.ids[role].kind == TS_IDS_TEXT)
            ts_numbering_extend(&import->numberings[role], numbers[role], names->data,
                                names->size / (int64_t)sizeof(const char *));
        else
            import->numberings[role] = ts_numbering_whole();
    }
}

ts_status ts_import_group(ts_import *import, int64_t fewest, int64_t most, ts_error *error)
{
    ts_log *log = &import->log;
    ts_sequences *sequences = &import->sequences;
    if (number_names(import, error) ||
        ts_sequences_build(sequences, &log->rows, ts_time_ratio(log->unit, log->tick), error) ||
        ((fewest > 1 || most < sequences->events) && ts_sequences_keep(sequences, fewest, most, error)))
        return TS_FAILED;
    if (sequences->users == 0)
        return ts_fail(error, TS_PARAM(min_events) " and " TS_PARAM(max_events) " leave no user");
    if (complete_items(import, error) || list_names(import, error))
        return TS_FAILED;
    extend_numberings(import);
    return TS_OK;
}

static ts_status next_names(void *context, ts_span span, ts_buffer *text, ts_error *error)
{
    const char *const *names = context;
    for (int64_t i = span.first; i < span.first + span.count; i++)
        if (ts_buffer_append(text, names[i], (int64_t)strlen(names[i]) + 1, error))
            return TS_FAILED;
    return TS_OK;
}

void ts_import_declare_ids(ts_import *import, ts_output *output)
{
    const ts_sequences *sequences = &import->sequences;
    const ts_item_list *items = &sequences->items;
    const bool has_categories = import->log.has[TS_CATEGORY] || import->earlier_has_categories;
    ts_output_vector(output, "user_ids", TS_INT64, sequences->users, sequences->user_ids.data);
    ts_output_vector(output, "item_ids", TS_INT64, items->count, items->ids.data);
    ts_output_vector(output, "item_counts", TS_INT64, items->count, items->counts.data);
    if (has_categories)
        ts_output_vector(output, "item_categories", TS_INT64, items->count, items->categories.data);
    for (ts_role role = 0; role < TS_TIME; role++) {
        const ts_buffer *names = &import->names[role];
        if (role != TS_CATEGORY || has_categories)
            ts_numbering_declare(output, ts_role_name(role), &import->numberings[role]);
        if (names->size > 0)
            ts_output_strings(output, names_paths[role], names->size / (int64_t)sizeof(const char *), next_names,
                              names->data);
    }
}

void ts_import_declare_events(ts_import *import, ts_output *output)
{
    const ts_sequences *sequences = &import->sequences;
    ts_output_vector(output, "values", sequences->value_type, sequences->events, sequences->values.data);
    ts_output_vector(output, "offsets_0", TS_INT64, sequences->users + 1, sequences->offsets.data);
    if (import->log.has[TS_TIME]) {
        ts_output_vector(output, "times", TS_INT64, sequences->events, sequences->times.data);
        ts_output_text(output, "times", "unit", ts_time_unit_name(import->log.unit));
    }
    ts_import_declare_ids(import, output);
    ts_output_kind(output, "", "events");
}

void ts_import_free(ts_import *import)
{
    ts_log_free(&import->log);
    ts_log_rows_free(&import->category_rows);
    ts_sequences_free(&import->sequences);
    for (ts_role role = 0; role < TS_TIME; role++)
        ts_buffer_free(&import->names[role]);
    ts_item_list_free(&import->earlier);
    ts_buffer_free(&import->earlier_slots);
}
