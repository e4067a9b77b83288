/* The batches of examples come first, then those of the test users. The former are cut by events, so that one long
 * sequence is shared like any other work. */
#include "app/jobs/events/windows.h"

#include "core/batch/ragged.h"
#include "io/ragged/events.h"
#include "partition/plan/batching.h"

#include <inttypes.h>

enum { USERS_AT_ONCE = 1 << 16, FEWEST_TO_HOLD_OUT = 2 };

typedef struct {
    int values, offsets;
} ragged_columns;

typedef struct {
    int target, user;
    ragged_columns history;
} example_columns;

typedef struct {
    int user;
    ragged_columns history, truth;
} test_columns;

typedef struct {
    const ts_windows_options *options;
    struct {
        ts_type item_type;
        int64_t example_batches;
        example_columns examples;
        test_columns test;
    } plan;
    ts_buffer held_out; /* int64: the rows of the test users, rising */
    ts_events events;
    const ts_rows *users; /* NULL until the events are open */
    ts_row_batches example_batching, test_batching;
} windows_state;

/* Ids of users and items are raw chunks. */
typedef struct {
    ts_buffer users, items;
    ts_buffer parts;                                       /* of examples: a user_part for each user */
    ts_buffer truth_items, history_lengths, truth_lengths; /* of test users, whose `items` are their histories */
} windows_in;

typedef struct {
    ts_buffer offsets, spans, decode;
} windows_scratch;

static ts_replicated init(void *state, const void *options)
{
    windows_state *self = state;
    self->options = options;
    return (ts_replicated){&self->plan, sizeof self->plan, {&self->held_out}};
}

static ts_status open_events(windows_state *self, const ts_run *run, ts_error *error)
{
    if (self->users)
        return TS_OK;
    if (ts_events_open_input(&self->events, run->inputs, self->options->input, ts_is_ragged, error))
        return TS_FAILED;
    self->users = &self->events.ragged.level[0].rows;
    return TS_OK;
}

/* Goes through the users in order, holding few at a time. */
typedef ts_status user_visitor(void *context, int64_t row, int64_t length, ts_error *error);

static ts_status visit_users(const ts_rows *users, user_visitor *visit, void *context, ts_error *error)
{
    ts_buffer room = {0};
    bool failed = ts_buffer_resize(&room, USERS_AT_ONCE + 1, sizeof(int64_t), error);
    int64_t *offsets = room.data;
    for (int64_t first = 0; first < users->count && !failed; first += USERS_AT_ONCE) {
        const ts_span span = {first, ts_min(USERS_AT_ONCE, users->count - first)};
        failed = ts_rows_offsets(users, span, offsets, error);
        for (int64_t i = 0; i < span.count && !failed; i++)
            failed = visit(context, first + i, offsets[i + 1] - offsets[i], error);
    }
    ts_buffer_free(&room);
    return failed ? TS_FAILED : TS_OK;
}

typedef struct {
    ts_subset_sampler sampler;
    ts_buffer *rows; /* NULL while the candidates are counted */
} user_choice;

static ts_status consider_user(void *context, int64_t row, int64_t length, ts_error *error)
{
    user_choice *choice = context;
    if (length < FEWEST_TO_HOLD_OUT)
        return TS_OK;
    if (!choice->rows)
        choice->sampler.left++;
    else if (ts_subset_takes_next(&choice->sampler))
        return ts_buffer_append(choice->rows, &row, sizeof row, error);
    return TS_OK;
}

static ts_status choose_test_users(void *state, ts_run *run, ts_error *error)
{
    windows_state *self = state;
    user_choice choice = {{self->options->seed, self->options->test_users, 0}, NULL};
    if (self->options->test_users == 0)
        return TS_OK;
    if (open_events(self, run, error) || visit_users(self->users, consider_user, &choice, error))
        return TS_FAILED;
    if (choice.sampler.left < self->options->test_users)
        return ts_fail(error,
                       "%s: has %" PRId64 " users with two events or more, but " TS_PARAM(test_users) " is %" PRId64,
                       self->events.ragged.name, choice.sampler.left, self->options->test_users);
    choice.rows = &self->held_out;
    return visit_users(self->users, consider_user, &choice, error);
}

/* For rows taken in order. `passed` counts the held-out users before the row. */
static bool is_held_out(const windows_state *self, int64_t row, int64_t *passed)
{
    const int64_t *rows = self->held_out.data;
    const bool held_out = *passed < self->options->test_users && rows[*passed] == row;
    *passed += held_out;
    return held_out;
}

/* What the two files will hold. */
typedef struct {
    windows_state *state;
    int64_t passed;
    int64_t longest; /* sequence outside the test users */
    ts_window_sizes examples;
    int64_t test_history, test_truth;
} output_sizes;

static ts_status measure_user(void *context, int64_t row, int64_t length, ts_error *error)
{
    output_sizes *sizes = context;
    windows_state *self = sizes->state;
    if (!is_held_out(self, row, &sizes->passed)) {
        const ts_window_sizes own = ts_windows_measure(self->options->rule, (ts_span){0, length});
        sizes->examples.examples += own.examples;
        sizes->examples.entries = ts_size_add(sizes->examples.entries, own.entries);
        sizes->longest = ts_max(sizes->longest, length);
        return TS_OK;
    }
    ts_span history;
    ts_span truth;
    ts_windows_halve(self->options->rule, length, &history, &truth);
    sizes->test_history += history.count;
    sizes->test_truth += truth.count;
    return ts_row_batches_add(&self->test_batching, &(ts_span){0, history.count + truth.count}, 1, error);
}

static ts_status cut_user(void *context, int64_t row, int64_t length, ts_error *error)
{
    (void)row;
    return ts_row_batches_add(context, &(ts_span){0, length}, 1, error);
}

static int declare_list(ts_output *output, const char *path, ts_type type, int64_t count)
{
    return ts_output_stream(output, &(ts_dataset){.path = path, .type = type, .rank = 1, .shape = {count}});
}

static ragged_columns declare_ragged(const windows_state *self, ts_output *output, const char *group,
                                     const char *values, int64_t sequences, int64_t entries)
{
    ragged_columns columns;
    columns.values = declare_list(output, values, self->plan.item_type, entries);
    columns.offsets =
        ts_level_declare(output, &(ts_level_target){.group = group, .type = TS_INT64, .sequences = sequences});
    ts_output_kind(output, group, "ragged");
    return columns;
}

static void declare_attributes(const ts_windows_options *options, ts_output *output)
{
    ts_output_kind(output, "", "examples");
    ts_output_integer(output, "", "max_history", options->rule.history);
    ts_output_integer(output, "", "min_history", options->rule.min_history);
    if (options->test_users > 0) {
        ts_output_integer(output, "", "test_users", options->test_users);
        ts_output_unsigned(output, "", "seed", options->seed);
    }
}

static void declare_examples(windows_state *self, ts_window_sizes sizes, ts_output *output)
{
    example_columns *columns = &self->plan.examples;
    columns->target = declare_list(output, "target", self->plan.item_type, sizes.examples);
    columns->user = declare_list(output, "user", TS_INT64, sizes.examples);
    columns->history = declare_ragged(self, output, "history", "history/values", sizes.examples, sizes.entries);
    declare_attributes(self->options, output);
}

static void declare_test(windows_state *self, const output_sizes *sizes, ts_output *output)
{
    test_columns *columns = &self->plan.test;
    const int64_t users = self->options->test_users;
    columns->user = declare_list(output, "user", TS_INT64, users);
    columns->history = declare_ragged(self, output, "history", "history/values", users, sizes->test_history);
    columns->truth = declare_ragged(self, output, "truth", "truth/values", users, sizes->test_truth);
    declare_attributes(self->options, output);
}

static ts_status cut_examples(windows_state *self, int64_t longest, ts_run *run, ts_error *error)
{
    const int64_t items = ts_min(self->options->rule.history, longest) + 2;
    const int64_t event_cost = items * self->plan.item_type.width + 2 * (int64_t)sizeof(int64_t);
    const ts_array *values = &self->events.ragged.values;
    ts_run_fit_batches(run, ts_size_multiply(values->chunk_bytes / values->type.width, event_cost));
    self->example_batching =
        (ts_row_batches){.batch_bytes = run->batch_bytes, .row_cost = 32, .entry_cost = event_cost};
    if (visit_users(self->users, cut_user, &self->example_batching, error))
        return TS_FAILED;
    return ts_row_batches_finish(&self->example_batching, error);
}

static ts_status open_input(void *state, ts_run *run, ts_error *error)
{
    windows_state *self = state;
    output_sizes sizes = {.state = self};
    if (open_events(self, run, error))
        return TS_FAILED;
    self->plan.item_type = ts_type_working(self->events.ragged.values.type);
    self->test_batching =
        (ts_row_batches){.batch_bytes = run->batch_bytes, .row_cost = 64, .entry_cost = 16, .whole_rows = true};
    if (visit_users(self->users, measure_user, &sizes, error) || cut_examples(self, sizes.longest, run, error))
        return TS_FAILED;
    if (sizes.examples.examples == 0)
        ts_report_note(run->report, "no event%s has %" PRId64 " before it, so there are no examples",
                       self->options->test_users > 0 ? " outside the test users" : "", self->options->rule.min_history);
    declare_examples(self, sizes.examples, run->output);
    run->batches = self->plan.example_batches = self->example_batching.batches;
    if (self->options->test_users == 0)
        return TS_OK;
    if (ts_row_batches_finish(&self->test_batching, error))
        return TS_FAILED;
    declare_test(self, &sizes, ts_output_add_file(run->output, self->options->test_output));
    run->batches += self->test_batching.batches;
    return TS_OK;
}

/* Reads the ids of spans of users. Events without `user_ids` number their users from 0. */
static ts_status gather_users(const windows_state *self, const ts_span *rows, int64_t count, ts_buffer *raw,
                              ts_error *error)
{
    if (self->events.user_ids.storage)
        return ts_array_gather(&self->events.user_ids, rows, count, raw, error);
    for (const ts_span *span = rows; span < rows + count; span++)
        for (int64_t row = span->first; row < span->first + span->count; row++)
            if (ts_buffer_append(raw, &row, sizeof row, error))
                return TS_FAILED;
    return ts_raw_wrap(raw, TS_INT64, error);
}

/* A user's part of a batch. */
typedef struct {
    ts_span positions; /* in the user's sequence; none if the user is held out */
    int64_t at;        /* of the first, among the items that are read */
} user_part;

static int64_t held_out_before(const windows_state *self, int64_t row)
{
    const int64_t *rows = self->held_out.data;
    int64_t low = 0;
    for (int64_t high = self->options->test_users; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (rows[middle] < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static ts_status read_examples(const windows_state *self, ts_batch *batch, ts_error *error)
{
    windows_in *in = batch->in;
    windows_scratch *scratch = batch->scratch;
    const ts_row_batch cut = ts_row_batches_at(&self->example_batching, batch->index);
    const int64_t lead = ts_min(cut.skipped, self->options->rule.history);
    const ts_span items = {cut.entries.first - lead, cut.entries.count + lead};
    if (ts_buffer_resize(&scratch->offsets, cut.rows.count + 1, sizeof(int64_t), error) ||
        ts_buffer_resize(&in->parts, cut.rows.count, sizeof(user_part), error) ||
        ts_rows_offsets(self->users, cut.rows, scratch->offsets.data, error))
        return TS_FAILED;
    const int64_t *offsets = scratch->offsets.data;
    user_part *parts = in->parts.data;
    int64_t passed = held_out_before(self, cut.rows.first);
    for (int64_t i = 0; i < cut.rows.count; i++) {
        const int64_t first = ts_max(offsets[i], cut.entries.first);
        const int64_t end = ts_min(offsets[i + 1], cut.entries.first + cut.entries.count);
        const bool held_out = is_held_out(self, cut.rows.first + i, &passed);
        parts[i] = (user_part){{first - offsets[i], held_out ? 0 : end - first}, first - items.first};
    }
    if (ts_array_gather(&self->events.ragged.values, &items, 1, &in->items, error))
        return TS_FAILED;
    return gather_users(self, &cut.rows, 1, &in->users, error);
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

static ts_status read_test_users(const windows_state *self, ts_batch *batch, ts_error *error)
{
    windows_in *in = batch->in;
    windows_scratch *scratch = batch->scratch;
    const ts_span users = ts_row_batches_at(&self->test_batching, batch->index - self->plan.example_batches).rows;
    const int64_t *rows = (const int64_t *)self->held_out.data + users.first;
    if (ts_buffer_resize(&scratch->spans, 3 * users.count, sizeof(ts_span), error) ||
        ts_buffer_resize(&in->history_lengths, users.count, sizeof(int64_t), error) ||
        ts_buffer_resize(&in->truth_lengths, users.count, sizeof(int64_t), error) ||
        ts_rows_locate(self->users, rows, users.count, scratch->spans.data, error))
        return TS_FAILED;
    ts_span *spans = scratch->spans.data; /* each user's events, and then the user's row */
    ts_span *histories = spans + users.count;
    ts_span *truths = histories + users.count;
    int64_t *history_lengths = in->history_lengths.data, *truth_lengths = in->truth_lengths.data;
    for (int64_t i = 0; i < users.count; i++) {
        ts_windows_halve(self->options->rule, spans[i].count, histories + i, truths + i);
        histories[i].first += spans[i].first;
        truths[i].first += spans[i].first;
        history_lengths[i] = histories[i].count;
        truth_lengths[i] = truths[i].count;
        spans[i] = (ts_span){rows[i], 1};
    }
    const ts_array *values = &self->events.ragged.values;
    if (ts_array_gather(values, histories, users.count, &in->items, error) ||
        ts_array_gather(values, truths, users.count, &in->truth_items, error))
        return TS_FAILED;
    return gather_users(self, spans, users.count, &in->users, error);
}

static ts_status write_decoded(ts_buffer *raw, ts_type type, int column, ts_batch *batch, ts_error *error)
{
    windows_scratch *scratch = batch->scratch;
    if (ts_raw_decode(raw, type, &scratch->decode, error))
        return TS_FAILED;
    ts_buffer_swap(raw, &batch->out[column]);
    return TS_OK;
}

static ts_status write_ragged(const windows_state *self, ts_buffer *items, const ts_buffer *lengths,
                              ragged_columns columns, ts_batch *batch, ts_error *error)
{
    if (write_decoded(items, self->plan.item_type, columns.values, batch, error))
        return TS_FAILED;
    const bool leads = batch->index == self->plan.example_batches;
    return ts_offsets_from_lengths(lengths->data, lengths->size / (int64_t)sizeof(int64_t), leads,
                                   &batch->out[columns.offsets], &batch->rebase[columns.offsets], error);
}

static ts_status compute_test_users(const windows_state *self, ts_batch *batch, ts_error *error)
{
    const test_columns *columns = &self->plan.test;
    windows_in *in = batch->in;
    if (write_decoded(&in->users, TS_INT64, columns->user, batch, error) ||
        write_ragged(self, &in->items, &in->history_lengths, columns->history, batch, error))
        return TS_FAILED;
    return write_ragged(self, &in->truth_items, &in->truth_lengths, columns->truth, batch, error);
}

static ts_status read_batch(const void *state, ts_batch *batch, ts_error *error)
{
    const windows_state *self = state;
    return (batch->index < self->plan.example_batches ? read_examples : read_test_users)(self, batch, error);
}

static ts_status compute(const void *state, ts_batch *batch, ts_error *error)
{
    const windows_state *self = state;
    return (batch->index < self->plan.example_batches ? compute_examples : compute_test_users)(self, batch, error);
}

static void close_job(void *state)
{
    windows_state *self = state;
    ts_events_close(&self->events);
    ts_row_batches_free(&self->example_batching);
    ts_row_batches_free(&self->test_batching);
}

const ts_job ts_windows_job = {
    .state_bytes = sizeof(windows_state),
    .inputs = TS_BUFFERS_IN(windows_in),
    .scratches = TS_BUFFERS_IN(windows_scratch),
    .init = init,
    .load = choose_test_users,
    .open = open_input,
    .read = read_batch,
    .compute = compute,
    .close = close_job,
};
