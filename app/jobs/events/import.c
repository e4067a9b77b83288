#include "app/jobs/events/import.h"

#include <inttypes.h>
#include <limits.h>

#define USUAL_BLOCK (256 * TS_KIB) /* a block and its rows stay in a core's own cache */

#define AT(member) offsetof(ts_import_state, member)

static const ts_option options[] = {
    {"user", "COL", TS_OPTION_TEXT, AT(log.column[TS_USER]),
     "The column of users: a name, or a number from 1. Usual names are recognised"},
    {"item", "COL", TS_OPTION_TEXT, AT(log.column[TS_ITEM]), "The column of items"},
    {"time", "COL", TS_OPTION_TEXT, AT(log.column[TS_TIME]), "The column of times, or none to keep file order"},
    {"category", "COL", TS_OPTION_TEXT, AT(log.column[TS_CATEGORY]), "The column of categories, or none"},
    {"categories", "FILE", TS_OPTION_TEXT, AT(categories),
     "Take categories from this file, to which --category refers"},
    {"categories-item", "COL", TS_OPTION_TEXT, AT(categories_item), "The column of items in --categories"},
    {"where", "TEST", TS_OPTION_TEXTS, AT(where), "Keep the rows that pass: 'rating>=4', '4=buy,cart', 'type!=view'"},
    {"min-events", "N", TS_OPTION_INTEGER, AT(min_events), "Drop users with fewer events", "1", 0, INT64_MAX},
    {"max-events", "N", TS_OPTION_INTEGER, AT(max_events), "Drop users with more events", NULL, 1, INT64_MAX,
     .optional = true},
    {"ids-from", "INPUT", TS_OPTION_TEXT, AT(ids_from), "Reuse an earlier import's numbering, and refuse other items"},
    {"text", "user,item,category", TS_OPTION_TEXT, AT(text), "Read these ids as text, however they look"},
    {"counts", NULL, TS_OPTION_FLAG, AT(counts), "Write a user x item sparse tensor of counts instead of events"},
    {"bucket", "LENGTH", TS_OPTION_TEXT, AT(bucket), "Give the counts a third axis of time: 1d, 6h, 15m or seconds"},
    {"skip-bad-lines", NULL, TS_OPTION_FLAG, AT(log.skip_bad_lines), "Skip and count bad lines instead of failing"},
    {"separator", "SEP", TS_OPTION_TEXT, AT(separator), "One character, ::, tab or space, if it is not found out"},
    {"header", "auto|yes|no", TS_OPTION_CHOICE, AT(log.header), "Whether the first row names the columns", "auto"},
    {"time-unit", TS_TIME_UNITS, TS_OPTION_CHOICE, AT(log.time_unit),
     "The unit of times that are numbers, if their size does not tell", .optional = true},
    {"time-format", "FORMAT", TS_OPTION_TEXT, AT(log.time_format), "How dates are written, as for strptime"},
    {0},
};

static ts_status parse_text_roles(const char *list, ts_log *log, ts_error *error)
{
    for (const char *at = list; at && *at; at += *at == ',') {
        const ts_field word = {at, (int)strcspn(at, ","), TS_BARE};
        ts_role role = 0;
        while (role < TS_TIME && !ts_field_equals(word, ts_field_of(ts_role_name(role))))
            role++;
        if (role == TS_TIME)
            return ts_invalid(error, "--text %s: takes user, item and category, with commas between", list);
        if (ts_log_ids_make_text(&log->ids[role], error))
            return TS_FAILED;
        at += word.length;
    }
    return TS_OK;
}

static ts_status check_options(ts_import_state *self, ts_error *error)
{
    if (self->separator && !ts_separator_parse(self->separator, &self->log.separator))
        return ts_invalid(error, "--separator %s: is not one character, ::, tab or space", self->separator);
    if (self->bucket && !ts_duration_parse(self->bucket, &self->bucket_seconds))
        return ts_invalid(error, "--bucket %s: is not a length of time such as 1d, 6h, 15m or 90", self->bucket);
    if (self->bucket && !self->counts)
        return ts_invalid(error, "--bucket needs --counts");
    if (self->categories_item && !self->categories)
        return ts_invalid(error, "--categories-item needs --categories");
    if (self->max_events == TS_UNSET)
        self->max_events = INT64_MAX;
    if (self->min_events > self->max_events)
        return ts_invalid(error, "--min-events is above --max-events");
    self->log.filters = self->where.text;
    self->log.filter_count = self->where.count;
    return TS_OK;
}

static ts_status read_files(ts_import_state *self, const ts_run *run, ts_error *error)
{
    ts_import *import = &self->import;
    ts_log_options logs = self->log;
    logs.block_bytes = run->batch_bytes_fixed ? run->batch_bytes : USUAL_BLOCK;
    if (import->earlier_has_categories && (self->categories || logs.column[TS_CATEGORY]))
        ts_run_say(run, "the items keep the categories that they have in %s", self->ids_from);
    if (import->earlier_has_categories || self->categories)
        logs.column[TS_CATEGORY] = "none";
    if (ts_log_read(&import->log, run->inputs, run->arguments, run->argument_count, &logs, error))
        return error->status;
    import->has_category_file = self->categories && !import->earlier_has_categories;
    if (!import->has_category_file || import->log.rows.count == 0)
        return TS_OK;
    const ts_log_options categories = {
        .column = {[TS_ITEM] = self->categories_item, [TS_CATEGORY] = self->log.column[TS_CATEGORY]},
        .skip_bad_lines = logs.skip_bad_lines,
        .block_bytes = logs.block_bytes};
    return ts_log_read_categories(&import->log, run->inputs, self->categories, &categories, &import->category_rows,
                                  error);
}

static ts_status refuse_no_rows(const ts_log *log, const ts_run *run, ts_error *error)
{
    ts_error_set(error, TS_FAILED, "%s%s: has no rows", run->arguments[0],
                 run->argument_count > 1 ? " and the rest" : "");
    if (log->filtered > 0)
        ts_error_append(error, " that pass --where");
    if (log->skipped > 0)
        ts_error_append(error, " but bad ones; the first is %s", log->first_skipped.message);
    return TS_FAILED;
}

static ts_status check_categories(const ts_import_state *self, const ts_run *run, ts_error *error)
{
    const ts_item_list *items = &self->import.sequences.items;
    int64_t without = 0;
    for (int64_t i = 0; i < items->count; i++)
        without += ((const int64_t *)items->categories.data)[i] == TS_NO_CATEGORY;
    if (without == items->count && self->import.has_category_file)
        return ts_fail(error,
                       "%s: gives none of the log's items a category; name its columns with --categories-item "
                       "and --category",
                       self->categories);
    if (without > 0 && self->import.log.has[TS_CATEGORY])
        ts_run_say(run, "%" PRId64 " of %" PRId64 " items have no category, and get -1", without, items->count);
    return TS_OK;
}

static void report(const ts_import_state *self, ts_run *run, int64_t rows)
{
    const ts_log *log = &self->import.log;
    const ts_sequences *sequences = &self->import.sequences;
    const int64_t filtered = log->filtered + rows - sequences->events;
    if (log->skipped > 0)
        ts_run_say(run, "skipped %" PRId64 " bad line%s, the first at %s", log->skipped, log->skipped == 1 ? "" : "s",
                   log->first_skipped.message);
    if (!log->has[TS_TIME] && !self->log.column[TS_TIME] && !self->counts)
        ts_run_say(run, "no --time column, so each user's events keep their order in the file");
    ts_run_say(run, "events: %" PRId64 ", users: %" PRId64 ", items: %" PRId64 ", rows filtered out: %" PRId64,
               sequences->events, sequences->users, sequences->items.count, filtered);
    ts_run_report(run, "events", (double)sequences->events);
    ts_run_report(run, "users", (double)sequences->users);
    ts_run_report(run, "items", (double)sequences->items.count);
    ts_run_report(run, "filtered_rows", (double)filtered);
    ts_run_report(run, "skipped_lines", (double)log->skipped);
}

ts_status ts_import_load(ts_import_state *self, ts_run *run, ts_error *error)
{
    ts_import *import = &self->import;
    if (parse_text_roles(self->text, &import->log, error) ||
        (self->ids_from && ts_import_reuse_ids(import, run->inputs, self->ids_from, error)) ||
        read_files(self, run, error))
        return error->status;
    const int64_t rows = import->log.rows.count;
    if (rows == 0)
        return refuse_no_rows(&import->log, run, error);
    if (self->bucket && !import->log.has[TS_TIME])
        return ts_invalid(error, "--bucket needs a --time column");
    if (ts_import_group(import, self->min_events, self->max_events, error))
        return ts_error_at(error, "%s", run->arguments[0]);
    if (check_categories(self, run, error))
        return TS_FAILED;
    report(self, run, rows);
    return TS_OK;
}

static ts_status load_events(void *state, ts_run *run, ts_error *error)
{
    ts_import_state *self = state;
    if (ts_import_load(self, run, error))
        return error->status;
    ts_import_declare_events(&self->import, run->output);
    return TS_OK;
}

void ts_import_close(void *state)
{
    ts_import_free(&((ts_import_state *)state)->import);
}

static ts_status run_import(void *state, ts_run *run, ts_error *error)
{
    static const ts_job events = {.load = load_events, .close = ts_import_close};
    ts_import_state *self = state;
    if (check_options(self, error))
        return error->status;
    return ts_run_job(run, self->counts ? &ts_counts_job : &events, self, run->output_name, error);
}

const ts_command ts_import_command = {
    .name = "import",
    .arguments = "LOG... -o OUT",
    .summary = "Turn delimited logs into each user's events in time order",
    .example = "treeslice import UserBehavior.csv --user 1 --item 2 --category 3 --time 5 -o events.h5\n"
               "treeslice import ratings.csv --where 'rating>=4' --categories movies.csv -o events.h5",
    .min_inputs = 1,
    .max_inputs = INT_MAX,
    .state_bytes = sizeof(ts_import_state),
    .options = {{options}},
    .jobs = run_import,
};
