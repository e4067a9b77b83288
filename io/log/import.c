#include "io/log/import.h"

#include "io/array/ids.h"
#include "io/fs/scratch.h"

/* What sorting a row takes, and a share for the lists of its run's users and items. */
enum { BYTES_PER_ROW = 72 };

enum { ROWS_AT_ONCE = 1 << 13 };

static bool has_text_ids(const ts_log *log)
{
    return log->ids[TS_USER].kind == TS_IDS_TEXT || log->ids[TS_ITEM].kind == TS_IDS_TEXT ||
           log->ids[TS_CATEGORY].kind == TS_IDS_TEXT;
}

static ts_status sort_rows(ts_import *import, ts_error *error)
{
    ts_log *log = &import->log;
    return log->rows.count > 0 ? ts_runs_sort(&import->runs, &log->rows, log->has[TS_TIME], log->tick, log->unit, error)
                               : TS_OK;
}

/* The order of text ids is known only when all are, so until then their rows go to disk as they came. */
static ts_status spill_rows(void *context, ts_error *error)
{
    ts_import *import = context;
    ts_log_rows *rows = &import->log.rows;
    import->runs.room = 0;
    if (!has_text_ids(&import->log))
        return sort_rows(import, error);
    const bool failed = ts_buffer_append(&import->row_counts, &rows->count, sizeof rows->count, error) ||
                        ts_run_file_append(&import->unsorted, &rows->user_times, error) ||
                        ts_run_file_append(&import->unsorted, &rows->items, error);
    ts_log_rows_free(rows);
    return failed ? TS_FAILED : TS_OK;
}

void ts_import_begin(ts_import *import, ts_inputs *inputs, int64_t memory)
{
    import->unsorted.inputs = import->runs.spill.inputs = inputs;
    import->runs.room = memory / 2;
    import->log.most_rows = ts_max(memory / BYTES_PER_ROW, 1);
    import->log.on_full = spill_rows;
    import->log.owner = import;
}

ts_status ts_import_number(ts_import *import, ts_error *error)
{
    for (ts_role role = 0; role < TS_TIME; role++)
        if (import->log.ids[role].kind == TS_IDS_TEXT && ts_string_dict_number(&import->log.ids[role].names, error))
            return TS_FAILED;
    return TS_OK;
}

/* Replaces the codes of text ids by their numbers. The rows of a file of categories have no users. */
static void number_rows(const ts_log *log, ts_log_rows *rows)
{
    int64_t *user_times = rows->user_times.data, *items = rows->items.data;
#pragma omp parallel for
    for (int64_t first = 0; first < rows->count; first += ROWS_AT_ONCE)
        for (ts_role role = rows == &log->rows ? TS_USER : TS_ITEM; role < TS_TIME; role++)
            if (log->ids[role].kind == TS_IDS_TEXT)
                ts_string_dict_renumber(&log->ids[role].names,
                                        (role == TS_USER ? user_times : items) + 2 * first + (role == TS_CATEGORY),
                                        ts_min(ROWS_AT_ONCE, rows->count - first), 2);
}

static ts_status reload_pairs(const ts_run_file *spill, int64_t *offset, int64_t count, ts_buffer *pairs,
                              ts_error *error)
{
    if (ts_buffer_resize(pairs, count, sizeof(ts_pair), error))
        return TS_FAILED;
    *offset += pairs->size;
    return ts_scratch_read(spill->inputs, spill->descriptor, pairs->data, pairs->size, *offset - pairs->size, error);
}

ts_status ts_import_sort(ts_import *import, ts_error *error)
{
    ts_log_rows *rows = &import->log.rows;
    if (import->unsorted.open && spill_rows(import, error))
        return TS_FAILED;
    const int64_t *counts = import->row_counts.data;
    for (int64_t offset = 0; offset < import->unsorted.size;) {
        rows->count = *counts++;
        if (reload_pairs(&import->unsorted, &offset, rows->count, &rows->user_times, error) ||
            reload_pairs(&import->unsorted, &offset, rows->count, &rows->items, error))
            return TS_FAILED;
        number_rows(&import->log, rows);
        if (sort_rows(import, error))
            return TS_FAILED;
    }
    ts_run_file_close(&import->unsorted);
    number_rows(&import->log, rows);
    return sort_rows(import, error);
}

/* An earlier import's items stand as they are, with this log's counts. */
static ts_status complete_items(ts_import *import, ts_error *error)
{
    ts_id_list *items = &import->runs.items;
    if (import->earlier.count > 0) {
        ts_id_list_copy_counts(&import->earlier, items);
        if (!import->earlier_has_categories)
            ts_id_list_copy_categories(&import->earlier, items);
        ts_id_list_free(items);
        *items = import->earlier;
        import->earlier = (ts_id_list){0};
    }
    if (!import->has_category_file)
        return TS_OK;
    number_rows(&import->log, &import->category_rows);
    ts_id_list listed = {0};
    const ts_status status =
        ts_list_items(&listed, import->category_rows.items.data, import->category_rows.count, error);
    if (status == TS_OK)
        ts_id_list_copy_categories(items, &listed);
    ts_id_list_free(&listed);
    return status;
}

static ts_status renumber_users(ts_import *import, ts_error *error)
{
    ts_merge *merge = &import->merge;
    merge->renumbers_users = merge->drops_users;
    if (merge->renumbers_users && ts_buffer_resize(&import->user_ids, merge->kept_users, sizeof(int64_t), error))
        return TS_FAILED;
    for (int64_t i = 0; merge->renumbers_users && i < merge->kept_users; i++)
        ((int64_t *)import->user_ids.data)[i] = i + 1;
    return TS_OK;
}

static ts_status renumber_items(ts_import *import, ts_error *error)
{
    const ts_id_list *items = &import->runs.items;
    const int64_t names = import->log.ids[TS_ITEM].names.numbered.size / (int64_t)sizeof(ts_pair);
    ts_buffer *numbers = &import->merge.item_numbers;
    if (items->count == names)
        return TS_OK;
    if (ts_buffer_resize(numbers, names + 1, sizeof(int32_t), error))
        return TS_FAILED;
    memset(numbers->data, 0, (size_t)numbers->size);
    int64_t *ids = items->ids.data;
    for (int64_t i = 0; i < items->count; i++) {
        ((int32_t *)numbers->data)[ids[i]] = (int32_t)(i + 1);
        ids[i] = i + 1;
    }
    return TS_OK;
}

/* Lists the names of the users and items that are left and, unless numbers are kept, closes the gaps between them. */
static ts_status list_names(ts_import *import, ts_error *error)
{
    const ts_log_ids *ids = import->log.ids;
    const ts_merge *merge = &import->merge;
    const ts_id_list *items = &import->runs.items;
    if (ids[TS_USER].kind == TS_IDS_TEXT && (ts_string_dict_list(&ids[TS_USER].names, merge->user_ids.data,
                                                                 merge->kept_users, &import->names[TS_USER], error) ||
                                             (!import->keeps_numbers && renumber_users(import, error))))
        return TS_FAILED;
    if (ids[TS_ITEM].kind == TS_IDS_TEXT &&
        (ts_string_dict_list(&ids[TS_ITEM].names, items->ids.data, items->count, &import->names[TS_ITEM], error) ||
         (!import->keeps_numbers && renumber_items(import, error))))
        return TS_FAILED;
    if (ids[TS_CATEGORY].kind != TS_IDS_TEXT)
        return TS_OK;
    const ts_string_dict *categories = &ids[TS_CATEGORY].names;
    return ts_string_dict_list(categories, NULL, categories->numbered.size / (int64_t)sizeof(ts_pair),
                               &import->names[TS_CATEGORY], error);
}

static void extend_numberings(ts_import *import)
{
    const int64_t *numbers[TS_TIME] = {ts_import_user_ids(import), import->runs.items.ids.data, NULL};
    for (ts_role role = 0; role < TS_TIME; role++) {
        const ts_buffer *names = &import->names[role];
        if (import->log.ids[role].kind == TS_IDS_TEXT)
            ts_numbering_extend(&import->numberings[role], numbers[role], names->data,
                                names->size / (int64_t)sizeof(const char *));
        else
            import->numberings[role] = ts_numbering_whole();
    }
}

ts_status ts_import_list_ids(ts_import *import, ts_error *error)
{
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
    const ts_id_list *items = &import->runs.items;
    const bool has_categories = import->log.has[TS_CATEGORY] || import->earlier_has_categories;
    ts_output_vector(output, "user_ids", TS_INT64, import->merge.kept_users, ts_import_user_ids(import));
    ts_output_vector(output, "item_ids", TS_INT64, items->count, items->ids.data);
    ts_output_vector(output, "item_counts", TS_INT64, items->count, items->counts.data);
    if (has_categories)
        ts_output_vector(output, "item_categories", TS_INT64, items->count, items->categories.data);
    for (ts_role role = 0; role < TS_TIME; role++) {
        const ts_buffer *names = &import->names[role];
        if (role != TS_CATEGORY || has_categories)
            ts_numbering_declare(output, ts_role_name(role), &import->numberings[role]);
        if (names->size > 0)
            ts_output_strings(output, ts_names_path(role), names->size / (int64_t)sizeof(const char *), next_names,
                              names->data);
    }
}

void ts_import_free(ts_import *import)
{
    ts_log_free(&import->log);
    ts_log_rows_free(&import->category_rows);
    ts_run_file_close(&import->unsorted);
    ts_buffer_free(&import->row_counts);
    ts_merge_free(&import->merge);
    ts_runs_free(&import->runs);
    ts_buffer_free(&import->user_ids);
    for (ts_role role = 0; role < TS_TIME; role++) {
        ts_buffer_free(&import->names[role]);
        ts_buffer_free(&import->rank_codes[role]);
    }
    ts_events_close(&import->merged);
    ts_id_list_free(&import->earlier);
    ts_buffer_free(&import->earlier_slots);
    memset(import, 0, sizeof *import);
}
