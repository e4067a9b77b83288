/* The batches of examples come first, then those of the test users. The former are cut by events, so that one long
 * sequence is shared like any other work. */
#include "app/jobs/events/windows.h"

#include "app/jobs/events/test_users.h"
#include "io/array/ids.h"
#include "io/ragged/split.h"

#include <inttypes.h>

enum { USERS_AT_ONCE = 1 << 16 };

typedef struct {
    int target, user;
    ts_ragged_columns history;
} example_columns;

typedef struct {
    const ts_windows_options *options;
    struct {
        ts_type item_type;
        ts_split_rule split;
        int64_t example_batches;
        example_columns examples;
        ts_test_users_plan test;
    } plan;
    ts_split split;                                   /* empty unless there is a test file */
    ts_buffer training_counts;                        /* likewise; int64, for each item */
    ts_buffer item_ids, item_categories, item_counts; /* int64, as the events have them */
    ts_ids item_names, user_names;
    ts_events events;
    const ts_rows *users; /* NULL until the events are open */
    ts_span rows;         /* the users of this run's part */
    int64_t first_event;  /* of those */
    ts_row_batches example_batching, test_batching;
} windows_state;

typedef struct {
    ts_buffer users, items; /* raw chunks */
    ts_buffer parts;        /* a user_part for each user */
    ts_test_users_in test;
} windows_in;

typedef struct {
    ts_buffer offsets, decode;
} windows_scratch;

static ts_replicated init(void *state, const void *options)
{
    windows_state *self = state;
    self->options = options;
    return (ts_replicated){&self->plan,
                           sizeof self->plan,
                           {&self->split.kept, &self->split.users, &self->split.runs, &self->training_counts}};
}

/* Examples are found only to be refused. Otherwise their histories would be found, and taken for users. */
static bool is_ragged_or_examples(const ts_node *node)
{
    return ts_is_ragged(node) || ts_is_examples(node);
}

static ts_status open_events(windows_state *self, const ts_run *run, ts_error *error)
{
    if (self->users)
        return TS_OK;
    const char *input = self->options->input;
    if (ts_events_open_input(&self->events, run->inputs, input, is_ragged_or_examples, error) ||
        ts_ids_open_input(&self->item_names, run->inputs, input, ts_is_ragged, "item", error) ||
        ts_ids_open_input(&self->user_names, run->inputs, input, ts_is_ragged, "user", error))
        return TS_FAILED;
    self->users = &self->events.ragged.level[0].rows;
    return TS_OK;
}

/* Goes through the users in order, holding few at a time. */
typedef ts_status user_visitor(void *context, int64_t row, int64_t length, ts_error *error);

static ts_status visit_users(const ts_rows *users, ts_span rows, user_visitor *visit, void *context, ts_error *error)
{
    ts_buffer room = {0};
    bool failed = ts_buffer_resize(&room, USERS_AT_ONCE + 1, sizeof(int64_t), error);
    int64_t *offsets = room.data;
    for (int64_t first = rows.first; first < rows.first + rows.count && !failed; first += USERS_AT_ONCE) {
        const ts_span span = {first, ts_min(USERS_AT_ONCE, rows.first + rows.count - first)};
        failed = ts_rows_offsets(users, span, offsets, error);
        for (int64_t i = 0; i < span.count && !failed; i++)
            failed = visit(context, first + i, offsets[i + 1] - offsets[i], error);
    }
    ts_buffer_free(&room);
    return failed ? TS_FAILED : TS_OK;
}

static void report_split(const windows_state *self, ts_report *report)
{
    const int64_t *kept = self->split.kept.data;
    const ts_test_user *users = self->split.users.data;
    const int64_t test_users = ts_split_user_count(&self->split);
    int64_t training = 0;
    int64_t truth = 0;
    for (int64_t row = 0; row < self->users->count; row++)
        training += kept[row];
    for (int64_t i = 0; i < test_users; i++)
        truth += users[i].truth;
    ts_report_note(report,
                   "training events: %" PRId64 " of %" PRId64 ", test users: %" PRId64 ", truth events: %" PRId64,
                   training, self->users->entries, test_users, truth);
    ts_report_number(report, "training_events", (double)training);
    ts_report_number(report, "test_users", (double)test_users);
    ts_report_number(report, "truth_events", (double)truth);
}

static ts_status split_events(void *state, ts_run *run, ts_error *error)
{
    windows_state *self = state;
    const ts_windows_options *options = self->options;
    if (!options->test_output)
        return TS_OK;
    self->plan.split = options->split;
    if (open_events(self, run, error))
        return TS_FAILED;
    if (options->test_from && !ts_split_time_parse(options->test_from, self->events.time_unit, &self->plan.split.time))
        return ts_invalid(
            error, TS_PARAM(test_from) " takes a date such as 2017-12-03 or 2017-12-03T08:30, or a number, not '%s'",
            options->test_from);
    if (ts_events_split(&self->events, self->plan.split, &self->split, &self->training_counts, error))
        return TS_FAILED;
    report_split(self, run->report);
    return TS_OK;
}

/* How many of the first events of a row that has `length` are for training. */
static int64_t training_length(const windows_state *self, int64_t row, int64_t length)
{
    return self->options->test_output ? ((const int64_t *)self->split.kept.data)[row] : length;
}

typedef struct {
    const windows_state *state;
    int64_t longest; /* training sequence */
    ts_window_sizes examples;
} output_sizes;

static ts_status measure_user(void *context, int64_t row, int64_t length, ts_error *error)
{
    (void)error;
    output_sizes *sizes = context;
    const int64_t training = training_length(sizes->state, row, length);
    const ts_window_sizes own = ts_windows_measure(sizes->state->options->rule, (ts_span){0, training});
    sizes->examples.examples += own.examples;
    sizes->examples.entries = ts_size_add(sizes->examples.entries, own.entries);
    sizes->longest = ts_max(sizes->longest, training);
    return TS_OK;
}

static ts_status cut_user(void *context, int64_t row, int64_t length, ts_error *error)
{
    (void)row;
    return ts_row_batches_add(context, &(ts_span){0, length}, 1, error);
}

static void declare_attributes(const windows_state *self, ts_output *output)
{
    const ts_split_rule split = self->plan.split;
    ts_output_kind(output, "", "examples");
    ts_output_integer(output, "", "max_history", self->options->rule.history);
    ts_output_integer(output, "", "min_history", self->options->rule.min_history);
    if (!self->options->test_output)
        return;
    ts_output_integer(output, "", "test_users", ts_split_user_count(&self->split));
    if (split.kind == TS_SPLIT_USERS)
        ts_output_unsigned(output, "", "seed", split.seed);
    else if (split.kind == TS_SPLIT_LAST)
        ts_output_integer(output, "", "test_last", split.count);
    else
        ts_output_integer(output, "", "test_from", split.time);
}

static ts_status copy_list(const ts_array *array, const char *path, ts_buffer *list, ts_output *output, ts_error *error)
{
    if (!array->storage)
        return TS_OK;
    if (ts_array_load(array, TS_INT64, list, error))
        return TS_FAILED;
    ts_output_vector(output, path, TS_INT64, array->count, list->data);
    return TS_OK;
}

/* How the items and users are numbered, and their names if they are text. */
static ts_status declare_ids(windows_state *self, ts_output *output, ts_error *error)
{
    const ts_array *listed = &self->events.item_ids;
    if (ts_ids_declare(&self->user_names, output, error))
        return TS_FAILED;
    if (!listed->storage)
        return ts_ids_declare(&self->item_names, output, error);
    if (!self->item_ids.data && ts_array_load(listed, TS_INT64, &self->item_ids, error))
        return TS_FAILED;
    ts_output_vector(output, "item_ids", TS_INT64, listed->count, self->item_ids.data);
    return ts_ids_declare_names(&self->item_names, output, self->item_ids.data, listed->count, error);
}

/* The examples list the items too, so that a tree can be built from them, with no held-out event in its weights. */
static ts_status declare_examples(windows_state *self, ts_window_sizes sizes, ts_output *output, ts_error *error)
{
    const ts_events *events = &self->events;
    const ts_type type = self->plan.item_type;
    example_columns *columns = &self->plan.examples;
    columns->target = ts_output_stream(output, &(ts_dataset){"target", type, .rank = 1, .shape = {sizes.examples}});
    columns->user = ts_output_stream(output, &(ts_dataset){"user", TS_INT64, .rank = 1, .shape = {sizes.examples}});
    columns->history = ts_declare_item_lists(output, "history", type, sizes.examples, sizes.entries);
    declare_attributes(self, output);
    if (declare_ids(self, output, error) ||
        copy_list(&events->item_categories, "item_categories", &self->item_categories, output, error))
        return TS_FAILED;
    if (self->training_counts.size == 0)
        return copy_list(&events->item_counts, "item_counts", &self->item_counts, output, error);
    ts_output_vector(output, "item_counts", TS_INT64, events->item_ids.count, self->training_counts.data);
    return TS_OK;
}

static ts_status open_test_file(windows_state *self, ts_run *run, ts_error *error)
{
    ts_output *output = ts_output_add_file(run->output, self->options->test_output);
    self->plan.test = (ts_test_users_plan){self->plan.item_type, self->options->rule.history};
    if (ts_test_users_open(&self->plan.test, &self->split, run->batch_bytes, &self->test_batching, output, error))
        return TS_FAILED;
    declare_attributes(self, output);
    run->batches += self->test_batching.batches;
    return declare_ids(self, output, error);
}

static ts_status cut_examples(windows_state *self, int64_t longest, ts_run *run, ts_error *error)
{
    const int64_t items = ts_min(self->options->rule.history, longest) + 2;
    const int64_t event_cost = items * self->plan.item_type.width + 2 * (int64_t)sizeof(int64_t);
    const ts_array *values = &self->events.ragged.values;
    ts_run_fit_batches(run, ts_size_multiply(values->chunk_bytes / values->type.width, event_cost));
    self->example_batching =
        (ts_row_batches){.batch_bytes = run->batch_bytes, .row_cost = 32, .entry_cost = event_cost};
    if (visit_users(self->users, self->rows, cut_user, &self->example_batching, error))
        return TS_FAILED;
    return ts_row_batches_finish(&self->example_batching, error);
}

static ts_status open_input(void *state, ts_run *run, ts_error *error)
{
    windows_state *self = state;
    output_sizes sizes = {.state = self};
    if (open_events(self, run, error))
        return TS_FAILED;
    self->rows = ts_part_of(run->part, self->users->count);
    if (ts_rows_offsets(self->users, (ts_span){self->rows.first, 0}, &self->first_event, error))
        return TS_FAILED;
    self->plan.item_type = ts_type_working(self->events.ragged.values.type);
    if (visit_users(self->users, self->rows, measure_user, &sizes, error) ||
        cut_examples(self, sizes.longest, run, error) || declare_examples(self, sizes.examples, run->output, error))
        return TS_FAILED;
    if (sizes.examples.examples == 0)
        ts_report_note(run->report, "no %sevent has %" PRId64 " before it, so there are no examples",
                       self->options->test_output ? "training " : "", self->options->rule.min_history);
    run->batches = self->plan.example_batches = self->example_batching.batches;
    return self->options->test_output && run->part.index == 0 ? open_test_file(self, run, error) : TS_OK;
}

/* Events without `user_ids` number their users from 0. */
static ts_status gather_users(const windows_state *self, ts_span rows, ts_buffer *raw, ts_error *error)
{
    if (self->events.user_ids.storage)
        return ts_array_gather(&self->events.user_ids, &rows, 1, raw, error);
    for (int64_t row = rows.first; row < rows.first + rows.count; row++)
        if (ts_buffer_append(raw, &row, sizeof row, error))
            return TS_FAILED;
    return ts_raw_wrap(raw, TS_INT64, error);
}

/* A user's part of a batch. */
typedef struct {
    ts_span positions; /* in the user's sequence, without those that are held out */
    int64_t at;        /* of the first, among the items that are read */
} user_part;

static ts_status read_examples(const windows_state *self, ts_batch *batch, ts_error *error)
{
    windows_in *in = batch->in;
    windows_scratch *scratch = batch->scratch;
    ts_row_batch cut = ts_row_batches_at(&self->example_batching, batch->index);
    cut.rows.first += self->rows.first;
    cut.entries.first += self->first_event;
    const int64_t lead = ts_min(cut.skipped, self->options->rule.history);
    const ts_span items = {cut.entries.first - lead, cut.entries.count + lead};
    if (ts_buffer_resize(&scratch->offsets, cut.rows.count + 1, sizeof(int64_t), error) ||
        ts_buffer_resize(&in->parts, cut.rows.count, sizeof(user_part), error) ||
        ts_rows_offsets(self->users, cut.rows, scratch->offsets.data, error))
        return TS_FAILED;
    const int64_t *offsets = scratch->offsets.data;
    user_part *parts = in->parts.data;
    for (int64_t i = 0; i < cut.rows.count; i++) {
        const int64_t first = ts_max(offsets[i], cut.entries.first);
        const int64_t training = training_length(self, cut.rows.first + i, offsets[i + 1] - offsets[i]);
        const int64_t end = ts_min(offsets[i] + training, cut.entries.first + cut.entries.count);
        parts[i] = (user_part){{first - offsets[i], ts_max(end - first, 0)}, first - items.first};
    }
    if (ts_array_gather(&self->events.ragged.values, &items, 1, &in->items, error))
        return TS_FAILED;
    return gather_users(self, cut.rows, &in->users, error);
}

static ts_status compute_examples(const windows_state *self, ts_batch *batch, ts_error *error)
{
    windows_in *in = batch->in;
    windows_scratch *scratch = batch->scratch;
    const user_part *parts = in->parts.data;
    const int64_t users = in->parts.size / (int64_t)sizeof *parts;
    ts_window_sizes sizes = {0};
    for (int64_t i = 0; i < users; i++) {
        const ts_window_sizes own = ts_windows_measure(self->options->rule, parts[i].positions);
        sizes = (ts_window_sizes){sizes.examples + own.examples, sizes.entries + own.entries};
    }
    const int width = self->plan.item_type.width;
    const bool leads = batch->index == 0;
    const example_columns *columns = &self->plan.examples;
    ts_buffer *out = batch->out;
    if (ts_raw_decode(&in->items, self->plan.item_type, &scratch->decode, error) ||
        ts_raw_decode(&in->users, TS_INT64, &scratch->decode, error) ||
        ts_buffer_resize(&out[columns->target], sizes.examples, width, error) ||
        ts_buffer_resize(&out[columns->user], sizes.examples, sizeof(int64_t), error) ||
        ts_buffer_resize(&out[columns->history.values], sizes.entries, width, error) ||
        ts_buffer_resize(&out[columns->history.offsets], leads + sizes.examples, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *offsets = out[columns->history.offsets].data;
    offsets[0] = 0;
    ts_windows windows = {
        width, out[columns->target].data, out[columns->history.values].data, out[columns->user].data, offsets + leads,
        {0}};
    for (int64_t i = 0; i < users; i++)
        ts_windows_add(&windows, self->options->rule, ((const int64_t *)in->users.data)[i],
                       (const char *)in->items.data + parts[i].at * width, parts[i].positions);
    batch->rebase[columns->history.offsets] = (ts_rebase){.rebased = leads + sizes.examples, .advance = sizes.entries};
    return TS_OK;
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    const windows_state *self = state;
    windows_in *in = batch->in;
    const int64_t test_batch = batch->index - self->plan.example_batches;
    if (test_batch < 0)
        return read_examples(self, batch, error);
    const ts_span users = ts_row_batches_at(&self->test_batching, test_batch).rows;
    return ts_test_users_read(&self->events, &self->split, users, &in->test, error);
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const windows_state *self = state;
    windows_in *in = batch->in;
    windows_scratch *scratch = batch->scratch;
    const int64_t test_batch = batch->index - self->plan.example_batches;
    if (test_batch < 0)
        return compute_examples(self, batch, error);
    return ts_test_users_compute(&self->plan.test, &in->test, test_batch == 0, &scratch->decode, batch, error);
}

static void close_job(void *state)
{
    windows_state *self = state;
    ts_events_close(&self->events);
    ts_ids_close(&self->item_names);
    ts_ids_close(&self->user_names);
    ts_buffer_free(&self->item_ids);
    ts_buffer_free(&self->item_categories);
    ts_buffer_free(&self->item_counts);
    ts_row_batches_free(&self->example_batching);
    ts_row_batches_free(&self->test_batching);
}

const ts_job ts_windows_job = {
    .state_bytes = sizeof(windows_state),
    .inputs = TS_BUFFERS_IN(windows_in),
    .scratches = TS_BUFFERS_IN(windows_scratch),
    .init = init,
    .load = split_events,
    .open = open_input,
    .read = read_batch,
    .compute = compute,
    .close = close_job,
};
