#include "io/import.h"

#include "app/command.h"
#include "core/counts.h"
#include "io/tensor.h"
#include "partition/cuts.h"

#include <inttypes.h>
#include <limits.h>

#define USUAL_BLOCK (256 * TS_KIB) /* a block and its rows stay in a core's own cache */

enum { COUNTS }; /* the shared block: a ts_count for each entry */
enum { USER_AXIS, ITEM_AXIS, TIME_AXIS };

typedef struct {
    /* Common to all ranks, for the tensor of counts. */
    ts_tensor_target target;
    ts_tensor_columns columns;
    ts_even_cuts cuts;
    int64_t first_bucket;

    ts_log_options log;
    const char *separator, *text, *categories, *categories_item, *ids_from, *bucket;
    ts_texts where;
    int64_t min_events, max_events;
    bool counts;

    int64_t bucket_seconds;
    ts_import import;
    const ts_count *entries;
} import_state;

#define AT(member) offsetof(import_state, member)

static const ts_option options[] = {
    {"user", "COL", TS_OPTION_TEXT, AT(log.column[TS_USER]),
     "The column of users: a name, or a number from 1. Usual names are recognised"},
    {"item", "COL", TS_OPTION_TEXT, AT(log.column[TS_ITEM]), "The column of items"},
    {"time", "COL", TS_OPTION_TEXT, AT(log.column[TS_TIME]), "The column of times, or none to keep file order"},
    {"category", "COL", TS_OPTION_TEXT, AT(log.column[TS_CATEGORY]), "The column of categories, or none"},
    {"categories", "FILE", TS_OPTION_TEXT, AT(categories),
     "Take categories from this file, to which --category refers"},
    {"categories-item", "COL", TS_OPTION_TEXT, AT(categories_item), "That file's column of items"},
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
            return ts_usage(error, "--text %s: takes user, item and category, with commas between", list);
        if (ts_log_ids_make_text(&log->ids[role], error))
            return TS_FAILED;
        at += word.length;
    }
    return TS_OK;
}

static ts_status check_options(import_state *state, ts_error *error)
{
    if (state->separator && !ts_separator_parse(state->separator, &state->log.separator))
        return ts_usage(error, "--separator %s: is not one character, ::, tab or space", state->separator);
    if (state->bucket && !ts_duration_parse(state->bucket, &state->bucket_seconds))
        return ts_usage(error, "--bucket %s: is not a length of time such as 1d, 6h, 15m or 90", state->bucket);
    if (state->bucket && !state->counts)
        return ts_usage(error, "--bucket needs --counts");
    if (state->categories_item && !state->categories)
        return ts_usage(error, "--categories-item needs --categories");
    if (state->max_events == TS_UNSET)
        state->max_events = INT64_MAX;
    if (state->min_events > state->max_events)
        return ts_usage(error, "--min-events is above --max-events");
    state->log.filters = state->where.text;
    state->log.filter_count = state->where.count;
    return TS_OK;
}

static ts_status read_files(import_state *state, const ts_run *run, ts_error *error)
{
    ts_import *import = &state->import;
    ts_log_options logs = state->log;
    logs.block_bytes = run->batch_bytes_fixed ? run->batch_bytes : USUAL_BLOCK;
    if (import->earlier_has_categories && (state->categories || logs.column[TS_CATEGORY]))
        ts_run_say(run, "the items keep the categories that they have in %s", state->ids_from);
    if (import->earlier_has_categories || state->categories)
        logs.column[TS_CATEGORY] = "none";
    if (ts_log_read(&import->log, run->inputs, run->input_count, &logs, error))
        return error->status;
    import->has_category_file = state->categories && !import->earlier_has_categories;
    if (!import->has_category_file || import->log.rows.count == 0)
        return TS_OK;
    const ts_log_options categories = {
        .column = {[TS_ITEM] = state->categories_item, [TS_CATEGORY] = state->log.column[TS_CATEGORY]},
        .skip_bad_lines = logs.skip_bad_lines,
        .block_bytes = logs.block_bytes};
    return ts_log_read_categories(&import->log, state->categories, &categories, &import->category_rows, error);
}

static ts_status refuse_no_rows(const ts_log *log, const ts_run *run, ts_error *error)
{
    ts_error_set(error, TS_FAILED, "%s%s: has no rows", run->inputs[0], run->input_count > 1 ? " and the rest" : "");
    if (log->filtered > 0)
        ts_error_append(error, " that pass --where");
    if (log->skipped > 0)
        ts_error_append(error, " but bad ones; the first is %s", log->first_skipped.message);
    return TS_FAILED;
}

static ts_status check_categories(const import_state *state, const ts_run *run, ts_error *error)
{
    const ts_inventory *items = &state->import.sequences.items;
    int64_t without = 0;
    for (int64_t i = 0; i < items->count; i++)
        without += ((const int64_t *)items->categories.data)[i] == TS_NO_CATEGORY;
    if (without == items->count && state->import.has_category_file)
        return ts_fail(error,
                       "%s: gives none of the log's items a category; name its columns with --categories-item "
                       "and --category",
                       state->categories);
    if (without > 0 && state->import.log.has[TS_CATEGORY])
        ts_run_say(run, "%" PRId64 " of %" PRId64 " items have no category, and get -1", without, items->count);
    return TS_OK;
}

static void report(const import_state *state, ts_run *run, int64_t rows)
{
    const ts_log *log = &state->import.log;
    const ts_sequences *sequences = &state->import.sequences;
    const int64_t filtered = log->filtered + rows - sequences->events;
    if (log->skipped > 0)
        ts_run_say(run, "skipped %" PRId64 " bad line%s, the first at %s", log->skipped, log->skipped == 1 ? "" : "s",
                   log->first_skipped.message);
    if (!log->has[TS_TIME] && !state->log.column[TS_TIME] && !state->counts)
        ts_run_say(run, "no --time column, so each user's events keep their order in the file");
    ts_run_say(run, "events: %" PRId64 ", users: %" PRId64 ", items: %" PRId64 ", rows filtered out: %" PRId64,
               sequences->events, sequences->users, sequences->items.count, filtered);
    ts_run_report(run, "events", (double)sequences->events);
    ts_run_report(run, "users", (double)sequences->users);
    ts_run_report(run, "items", (double)sequences->items.count);
    ts_run_report(run, "filtered_rows", (double)filtered);
    ts_run_report(run, "skipped_lines", (double)log->skipped);
}

static ts_status load_sequences(import_state *state, ts_run *run, ts_error *error)
{
    ts_import *import = &state->import;
    if (parse_text_roles(state->text, &import->log, error) ||
        (state->ids_from && ts_import_reuse_ids(import, state->ids_from, error)) || read_files(state, run, error))
        return error->status;
    const int64_t rows = import->log.rows.count;
    if (rows == 0)
        return refuse_no_rows(&import->log, run, error);
    if (state->bucket && !import->log.has[TS_TIME])
        return ts_usage(error, "--bucket needs a --time column");
    if (ts_import_arrange(import, state->min_events, state->max_events, error))
        return ts_error_at(error, "%s", run->inputs[0]);
    if (check_categories(state, run, error))
        return TS_FAILED;
    report(state, run, rows);
    return TS_OK;
}

static ts_status load_events(void *context, ts_run *run, ts_error *error)
{
    import_state *state = context;
    if (load_sequences(state, run, error))
        return error->status;
    ts_import_declare_events(&state->import, run->output);
    return TS_OK;
}

/* An id is its own coordinate, so an axis ends at the highest. */
static ts_status measure_axis(const ts_buffer *list, int64_t count, ts_role role, int64_t *length, ts_error *error)
{
    const int64_t *ids = list->data;
    if (ids[0] < 0 || ids[count - 1] == INT64_MAX)
        return ts_fail(error, "the %s %" PRId64 " cannot be a coordinate; --text %s numbers the ids from 1",
                       ts_role_name(role), ids[0] < 0 ? ids[0] : INT64_MAX, ts_role_name(role));
    *length = ids[count - 1] + 1;
    return TS_OK;
}

static ts_status measure_buckets(import_state *state, const ts_count *entries, ts_error *error)
{
    int64_t first = INT64_MAX;
    int64_t last = INT64_MIN;
    for (int64_t i = 0; i < state->target.is.nnz; i++) {
        first = ts_min(first, entries[i].bucket);
        last = ts_max(last, entries[i].bucket);
    }
    if (ts_bits_between(first, last) > 62)
        return ts_fail(error, "the times span more than 2^62 buckets");
    state->first_bucket = first;
    state->target.is.shape[TIME_AXIS] = last - first + 1;
    return TS_OK;
}

/* Dates such as 20171125, and a spreadsheet's days, put events in the right order but in the wrong buckets. */
static void doubt_early_times(const import_state *state, const ts_run *run)
{
    const int64_t end_of_1972 = 94694400;
    const int64_t last = state->first_bucket + state->target.is.shape[TIME_AXIS] - 1;
    if (state->bucket && state->log.time_unit < 0 && !state->log.time_format &&
        last < end_of_1972 / state->bucket_seconds)
        ts_run_say(run, "all times are before 1973; if they are not seconds, give --time-unit or --time-format");
}

static ts_status load_counts(void *context, ts_run *run, ts_error *error)
{
    import_state *state = context;
    ts_sequences *sequences = &state->import.sequences;
    ts_tensor_shape *is = &state->target.is;
    if (load_sequences(state, run, error))
        return error->status;
    const int64_t length = ts_size_multiply(state->bucket_seconds, ts_time_ratio(TS_SECONDS, state->import.log.unit));
    if (measure_axis(&sequences->user_ids, sequences->users, TS_USER, &is->shape[USER_AXIS], error) ||
        measure_axis(&sequences->items.ids, sequences->items.count, TS_ITEM, &is->shape[ITEM_AXIS], error) ||
        ts_count_events(sequences, length, &run->shared[COUNTS], error))
        return ts_error_at(error, "%s", run->inputs[0]);
    is->nnz = run->shared[COUNTS].size / (int64_t)sizeof(ts_count);
    if (measure_buckets(state, run->shared[COUNTS].data, error))
        return ts_error_at(error, "%s", run->inputs[0]);
    doubt_early_times(state, run);
    is->format = TS_COO;
    is->rank = is->sparse_dim = state->bucket ? 3 : 2;
    is->value_type = TS_INT64;
    for (int axis = 0; axis < is->rank; axis++) {
        is->order[axis] = axis;
        is->index_type[axis] = TS_INT64;
    }
    state->target.coalesced = 1;
    return TS_OK;
}

static ts_status open_counts(void *context, ts_run *run, ts_error *error)
{
    import_state *state = context;
    state->cuts = ts_cut_evenly(state->target.is.nnz, sizeof(ts_count), run->batch_bytes);
    run->batches = state->cuts.batches;
    return ts_tensor_declare(run->output, &state->target, &state->columns, error);
}

static ts_status prepare_counts(void *context, ts_run *run, ts_error *error)
{
    (void)error;
    ((import_state *)context)->entries = run->shared[COUNTS].data;
    return TS_OK;
}

static ts_status compute_counts(const void *context, ts_batch *batch, ts_error *error)
{
    const import_state *state = context;
    const ts_span span = ts_even_batch(state->cuts, batch->index);
    const int rank = state->target.is.rank;
    int64_t *to[TIME_AXIS + 2] = {0}; /* the coordinates, then the values */
    for (int part = 0; part <= rank; part++) {
        ts_buffer *out = &batch->out[part < rank ? state->columns.index[part] : state->columns.values];
        if (ts_buffer_resize(out, span.count, sizeof(int64_t), error))
            return TS_FAILED;
        to[part] = out->data;
    }
    for (int64_t i = 0; i < span.count; i++) {
        const ts_count entry = state->entries[span.first + i];
        const int64_t at[TIME_AXIS + 1] = {entry.user, entry.item, entry.bucket - state->first_bucket};
        for (int part = 0; part <= rank; part++)
            to[part][i] = part < rank ? at[part] : entry.count;
    }
    return TS_OK;
}

static ts_status finish_counts(void *context, ts_run *run, ts_error *error)
{
    import_state *state = context;
    ts_import_declare_ids(&state->import, run->output);
    if (state->bucket) {
        ts_output_integer(run->output, "", "bucket_seconds", state->bucket_seconds);
        ts_output_integer(run->output, "", "first_bucket", state->first_bucket);
    }
    return ts_tensor_finish(run->output, &state->target, &state->columns, error);
}

static void release(void *context)
{
    ts_import_free(&((import_state *)context)->import);
}

static ts_status run_import(void *context, ts_run *run, ts_error *error)
{
    static const ts_job events = {.load = load_events, .close = release};
    static const ts_job counts = {.load = load_counts,
                                  .open = open_counts,
                                  .common_bytes = offsetof(import_state, log),
                                  .prepare = prepare_counts,
                                  .compute = compute_counts,
                                  .finish = finish_counts,
                                  .close = release};
    import_state *state = context;
    if (check_options(state, error))
        return error->status;
    return ts_run_job(run, state->counts ? &counts : &events, state, run->output_name, error);
}

const ts_command ts_import_command = {
    .name = "import",
    .arguments = "LOG... -o OUT",
    .summary = "Turn delimited logs into each user's events in time order",
    .example = "treeslice import UserBehavior.csv --user 1 --item 2 --category 3 --time 5 -o events.h5\n"
               "treeslice import ratings.csv --where 'rating>=4' --categories movies.csv -o events.h5",
    .min_inputs = 1,
    .max_inputs = INT_MAX,
    .state_bytes = sizeof(import_state),
    .options = {{options}},
    .jobs = run_import,
};
