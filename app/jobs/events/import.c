#include "app/jobs/events/import.h"

#include "app/jobs/events/choices.h"

#include <inttypes.h>

#define USUAL_BLOCK (256 * TS_KIB) /* a block and its rows stay in a core's own cache */

static ts_status read_files(ts_import *import, const ts_import_options *options, const ts_run *run, ts_error *error)
{
    ts_log_options logs = options->log;
    import->log.on_format = ts_report_log_format;
    import->log.context = run->report;
    logs.block_bytes = logs.block_bytes ? logs.block_bytes : USUAL_BLOCK;
    if (import->earlier_has_categories && (options->categories || logs.column[TS_CATEGORY]))
        ts_report_note(run->report, "the items keep the categories that they have in %s", options->ids_from);
    if (import->earlier_has_categories || options->categories)
        logs.column[TS_CATEGORY] = "none";
    if (ts_log_read(&import->log, run->inputs, options->inputs, options->input_count, &logs, error))
        return error->status;
    import->has_category_file = options->categories && !import->earlier_has_categories;
    if (!import->has_category_file || import->log.rows.count == 0)
        return TS_OK;
    const ts_log_options categories = {
        .column = {[TS_ITEM] = options->categories_item, [TS_CATEGORY] = options->log.column[TS_CATEGORY]},
        .categories_only = true,
        .missing = logs.missing,
        .dialect.quotes = logs.dialect.quotes,
        .skip_bad_lines = logs.skip_bad_lines,
        .block_bytes = logs.block_bytes};
    return ts_log_read_categories(&import->log, run->inputs, options->categories, &categories, &import->category_rows,
                                  error);
}

static ts_status refuse_no_rows(const ts_log *log, const ts_import_options *options, ts_error *error)
{
    ts_error_set(error, TS_FAILED, "%s%s: has no rows", options->inputs[0],
                 options->input_count > 1 ? " and the rest" : "");
    if (log->filtered > 0)
        ts_error_append(error, " that pass " TS_PARAM(where));
    if (log->skipped > 0)
        ts_error_append(error, " but bad ones; the first is %s", log->first_skipped.message);
    return TS_FAILED;
}

static ts_status check_categories(const ts_import *import, const ts_import_options *options, const ts_run *run,
                                  ts_error *error)
{
    const ts_item_list *items = &import->sequences.items;
    int64_t without = 0;
    for (int64_t i = 0; i < items->count; i++)
        without += ((const int64_t *)items->categories.data)[i] == TS_NO_CATEGORY;
    if (without == items->count && import->has_category_file)
        return ts_fail(error,
                       "%s: gives none of the log's items a category; name its columns with " TS_PARAM(
                           categories_item) " "
                                            "and " TS_PARAM(category),
                       options->categories);
    if (without > 0 && import->log.has[TS_CATEGORY])
        ts_report_note(run->report, "%" PRId64 " of %" PRId64 " items have no category, and get -1", without,
                       items->count);
    return TS_OK;
}

/* Day numbers, and dates such as 171125, put events in the right order but in the wrong buckets. Small numbers count as
 * seconds only if they start near 0, as those do not, and outlast a bucket, as days from 0 would not. */
static ts_status check_times(const ts_import *import, const ts_import_options *options, ts_run *run, ts_error *error)
{
    const int64_t *times = import->sequences.times.data;
    const int64_t *offsets = import->sequences.offsets.data;
    int64_t first = INT64_MAX;
    int64_t last = INT64_MIN;
    for (int64_t user = 0; user < import->sequences.users; user++) {
        first = ts_min(first, times[offsets[user]]);
        last = ts_max(last, times[offsets[user + 1] - 1]);
    }
    const int64_t second = ts_time_ratio(TS_SECONDS, import->log.unit);
    if (options->bucket_seconds && import->log.undated &&
        (first / second >= 10000 || last / second < options->bucket_seconds)) {
        ts_time_refuse_undated(error);
        return ts_error_at(error, "%s: " TS_PARAM(bucket), options->inputs[0]);
    }
    ts_report_times(run->report, first, last, import->log.unit);
    return TS_OK;
}

static void report(const ts_import *import, ts_run *run, int64_t rows)
{
    const ts_log *log = &import->log;
    const ts_sequences *sequences = &import->sequences;
    const int64_t filtered = log->filtered + rows - sequences->events;
    if (log->skipped > 0)
        ts_report_note(run->report, "skipped %" PRId64 " bad line%s, the first at %s", log->skipped,
                       log->skipped == 1 ? "" : "s", log->first_skipped.message);
    ts_report_note(run->report,
                   "events: %" PRId64 ", users: %" PRId64 ", items: %" PRId64 ", rows filtered out: %" PRId64,
                   sequences->events, sequences->users, sequences->items.count, filtered);
    ts_report_number(run->report, "events", (double)sequences->events);
    ts_report_number(run->report, "users", (double)sequences->users);
    ts_report_number(run->report, "items", (double)sequences->items.count);
    ts_report_number(run->report, "filtered_rows", (double)filtered);
    ts_report_number(run->report, "skipped_lines", (double)log->skipped);
}

ts_status ts_import_load(ts_import *import, const ts_import_options *options, bool ordered, ts_run *run,
                         ts_error *error)
{
    for (ts_role role = 0; role < TS_TIME; role++)
        if (options->text[role] && ts_log_ids_make_text(&import->log.ids[role], error))
            return TS_FAILED;
    if ((options->ids_from && ts_import_reuse_ids(import, run->inputs, options->ids_from, error)) ||
        read_files(import, options, run, error))
        return error->status;
    const int64_t rows = import->log.rows.count;
    if (rows == 0)
        return refuse_no_rows(&import->log, options, error);
    if (options->bucket_seconds && !import->log.has[TS_TIME])
        return ts_invalid(error, TS_PARAM(bucket) " needs a " TS_PARAM(time) " column");
    if (ts_import_group(import, options->min_events, options->max_events ? options->max_events : INT64_MAX, error))
        return ts_error_at(error, "%s", options->inputs[0]);
    if (check_categories(import, options, run, error) ||
        (import->log.has[TS_TIME] && check_times(import, options, run, error)))
        return TS_FAILED;
    if (ordered && !import->log.has[TS_TIME] && !options->log.column[TS_TIME])
        ts_report_note(run->report, "no " TS_PARAM(time) " column, so each user's events keep their order in the file");
    report(import, run, rows);
    return TS_OK;
}

typedef struct {
    const ts_import_options *options;
    ts_import import;
} import_state;

static ts_replicated init(void *state, const void *options)
{
    import_state *self = state;
    self->options = options;
    return (ts_replicated){0};
}

static ts_status load(void *state, ts_run *run, ts_error *error)
{
    import_state *self = state;
    if (ts_import_load(&self->import, self->options, true, run, error))
        return error->status;
    ts_import_declare_events(&self->import, run->output);
    return TS_OK;
}

static void close_job(void *state)
{
    ts_import_free(&((import_state *)state)->import);
}

const ts_job ts_import_job = {.state_bytes = sizeof(import_state), .init = init, .load = load, .close = close_job};
