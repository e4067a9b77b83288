/* Two jobs over the same events: one writes the examples, and the other the held-out users. */
#include "core/windows.h"

#include "app/command.h"
#include "core/ragged.h"
#include "io/events.h"
#include "partition/cuts.h"

#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HELD_OUT };                          /* the shared block: the held-out users' rows, rising */
enum { ITEMS, TRUTH_ITEMS, USERS, SHAPES }; /* what read fetches */
enum { USERS_AT_ONCE = 1 << 16, FEWEST_TO_HOLD_OUT = 2 };

/* The columns of the two files. */
enum { TARGET, USER, HISTORY, HISTORY_OFFSETS };
enum { TEST_USER, TEST_HISTORY, TEST_HISTORY_OFFSETS, TEST_TRUTH, TEST_TRUTH_OFFSETS };

typedef struct {
    ts_type item_type; /* common to all ranks */

    ts_window_rule rule;
    int64_t test_users;
    const char *test_output;
    uint64_t seed;

    ts_events events;
    const ts_rows *users;
    const int64_t *held_out;
    ts_row_cuts cuts;
} windows_state;

static const ts_option options[] = {
    {"history", "N", TS_OPTION_INTEGER, offsetof(windows_state, rule.history),
     "The most earlier items that a target gets", NULL, 1, INT32_MAX, .required = true},
    {"min-history", "N", TS_OPTION_INTEGER, offsetof(windows_state, rule.min_history),
     "The fewest earlier events that make an event a target", "1", 0, INT32_MAX},
    {"test-users", "N", TS_OPTION_INTEGER, offsetof(windows_state, test_users), "Hold out this many users", "0", 0,
     INT64_MAX},
    {"test-output", "OUT", TS_OPTION_TEXT, offsetof(windows_state, test_output),
     "The file for their histories and truth"},
    {"seed", "S", TS_OPTION_SEED, offsetof(windows_state, seed), "The seed that chooses them", "0"},
    {0},
};

static ts_status open_events(windows_state *state, const ts_run *run, ts_error *error)
{
    if (state->users)
        return TS_OK;
    if (ts_events_open_input(&state->events, run->inputs[0], ts_is_ragged, error))
        return TS_FAILED;
    state->users = &state->events.ragged.level[0].rows;
    return TS_OK;
}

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
    ts_chooser chooser;
    ts_buffer *rows; /* NULL while the candidates are counted */
} choosing;

static ts_status consider_user(void *context, int64_t row, int64_t length, ts_error *error)
{
    choosing *choice = context;
    if (length < FEWEST_TO_HOLD_OUT)
        return TS_OK;
    if (!choice->rows)
        choice->chooser.left++;
    else if (ts_chooser_takes_next(&choice->chooser))
        return ts_buffer_append(choice->rows, &row, sizeof row, error);
    return TS_OK;
}

static ts_status choose_users(void *context, ts_run *run, ts_error *error)
{
    windows_state *state = context;
    choosing choice = {{state->seed, state->test_users, 0}, NULL};
    if (state->test_users == 0)
        return TS_OK;
    if (open_events(state, run, error) || visit_users(state->users, consider_user, &choice, error))
        return TS_FAILED;
    if (choice.chooser.left < state->test_users)
        return ts_fail(error, "%s: has %" PRId64 " users with two events or more, but --test-users is %" PRId64,
                       state->events.ragged.name, choice.chooser.left, state->test_users);
    choice.rows = &run->shared[HELD_OUT];
    return visit_users(state->users, consider_user, &choice, error);
}

static ts_status open_input(windows_state *state, ts_run *run, ts_error *error)
{
    if (open_events(state, run, error))
        return TS_FAILED;
    state->item_type = ts_type_working(state->events.ragged.values.type);
    state->held_out = run->shared[HELD_OUT].data;
    return TS_OK;
}

/* A pass over the users that sizes an output, or cuts it into batches. */
typedef struct {
    windows_state *state;
    int64_t held_out; /* how many of them have gone by */
    int64_t longest;
    ts_window_sizes sizes;
    int64_t truth;
} planning;

static bool passes_held_out(const windows_state *state, int64_t row, int64_t *passed)
{
    const bool held_out = *passed < state->test_users && state->held_out[*passed] == row;
    *passed += held_out;
    return held_out;
}

static ts_status measure_user(void *context, int64_t row, int64_t length, ts_error *error)
{
    (void)error;
    planning *plan = context;
    if (passes_held_out(plan->state, row, &plan->held_out))
        return TS_OK;
    const ts_window_sizes own = ts_windows_measure(plan->state->rule, (ts_span){0, length});
    plan->sizes.examples += own.examples;
    plan->sizes.entries = ts_size_add(plan->sizes.entries, own.entries);
    plan->longest = ts_max(plan->longest, length);
    return TS_OK;
}

static ts_status cut_user(void *context, int64_t row, int64_t length, ts_error *error)
{
    (void)row;
    return ts_row_cuts_add(context, &(ts_span){0, length}, 1, error);
}

static void declare_list(ts_output *output, const char *path, ts_type type, int64_t count)
{
    ts_output_stream(output, &(ts_dataset){.path = path, .type = type, .rank = 1, .shape = {count}});
}

static void declare_ragged(const windows_state *state, ts_output *output, const char *group, const char *values,
                           int64_t sequences, int64_t entries)
{
    declare_list(output, values, state->item_type, entries);
    ts_level_declare(output, &(ts_level_target){.group = group, .type = TS_INT64, .sequences = sequences});
    ts_output_kind(output, group, "ragged");
}

static ts_status finish_plan(windows_state *state, ts_run *run, ts_error *error)
{
    ts_output_kind(run->output, "", "examples");
    ts_output_integer(run->output, "", "max_history", state->rule.history);
    ts_output_integer(run->output, "", "min_history", state->rule.min_history);
    if (state->test_users > 0) {
        ts_output_integer(run->output, "", "test_users", state->test_users);
        ts_output_unsigned(run->output, "", "seed", state->seed);
    }
    if (ts_row_cuts_finish(&state->cuts, error))
        return TS_FAILED;
    run->batches = state->cuts.batches;
    return TS_OK;
}

static ts_status open_examples(void *context, ts_run *run, ts_error *error)
{
    windows_state *state = context;
    planning plan = {.state = state};
    if (open_input(state, run, error) || visit_users(state->users, measure_user, &plan, error))
        return TS_FAILED;
    if (plan.sizes.examples == 0)
        ts_run_say(run, "no event has %" PRId64 " before it, so there are no examples", state->rule.min_history);
    declare_list(run->output, "target", state->item_type, plan.sizes.examples);
    declare_list(run->output, "user", TS_INT64, plan.sizes.examples);
    declare_ragged(state, run->output, "history", "history/values", plan.sizes.examples, plan.sizes.entries);

    const int64_t items = ts_min(state->rule.history, plan.longest) + 2;
    const int64_t event_cost = items * state->item_type.width + 2 * (int64_t)sizeof(int64_t);
    const ts_array *values = &state->events.ragged.values;
    ts_run_fit_batches(run, ts_size_multiply(values->chunk_bytes / values->type.width, event_cost));
    state->cuts = (ts_row_cuts){.batch_bytes = run->batch_bytes, .row_cost = 32, .entry_cost = event_cost};
    return visit_users(state->users, cut_user, &state->cuts, error) ? TS_FAILED : finish_plan(state, run, error);
}

/* Events without `user_ids` number their users from 0. */
static ts_status fetch_users(const windows_state *state, const ts_span *rows, int64_t count, ts_buffer *parcel,
                             ts_error *error)
{
    if (state->events.user_ids.storage)
        return ts_array_fetch(&state->events.user_ids, rows, count, parcel, error);
    for (const ts_span *span = rows; span < rows + count; span++)
        for (int64_t row = span->first; row < span->first + span->count; row++)
            if (ts_buffer_append(parcel, &row, sizeof row, error))
                return TS_FAILED;
    return ts_parcel_seal(parcel, TS_INT64, error);
}

/* A user's part of a batch. */
typedef struct {
    ts_span positions; /* in the user's sequence; none if the user is held out */
    int64_t at;        /* of the first, among the fetched items */
} user_part;

static int64_t held_out_before(const windows_state *state, int64_t row)
{
    int64_t low = 0;
    for (int64_t high = state->test_users; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (state->held_out[middle] < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static ts_status read_examples(const void *context, ts_batch *batch, ts_error *error)
{
    const windows_state *state = context;
    const ts_row_batch cut = ts_row_cuts_batch(&state->cuts, batch->index);
    const int64_t lead = ts_min(cut.skipped, state->rule.history);
    const ts_span items = {cut.entries.first - lead, cut.entries.count + lead};
    if (ts_buffer_resize(batch->scratch, cut.rows.count + 1, sizeof(int64_t), error) ||
        ts_buffer_resize(&batch->in[SHAPES], cut.rows.count, sizeof(user_part), error) ||
        ts_rows_offsets(state->users, cut.rows, batch->scratch->data, error))
        return TS_FAILED;
    const int64_t *offsets = batch->scratch->data;
    user_part *parts = batch->in[SHAPES].data;
    int64_t passed = held_out_before(state, cut.rows.first);
    for (int64_t i = 0; i < cut.rows.count; i++) {
        const int64_t first = ts_max(offsets[i], cut.entries.first);
        const int64_t end = ts_min(offsets[i + 1], cut.entries.first + cut.entries.count);
        const bool held_out = passes_held_out(state, cut.rows.first + i, &passed);
        parts[i] = (user_part){{first - offsets[i], held_out ? 0 : end - first}, first - items.first};
    }
    if (ts_array_fetch(&state->events.ragged.values, &items, 1, &batch->in[ITEMS], error))
        return TS_FAILED;
    return fetch_users(state, &cut.rows, 1, &batch->in[USERS], error);
}

static ts_status compute_examples(const void *context, ts_batch *batch, ts_error *error)
{
    const windows_state *state = context;
    const user_part *parts = batch->in[SHAPES].data;
    const int64_t users = batch->in[SHAPES].size / (int64_t)sizeof *parts;
    ts_window_sizes sizes = {0};
    for (int64_t i = 0; i < users; i++) {
        const ts_window_sizes own = ts_windows_measure(state->rule, parts[i].positions);
        sizes = (ts_window_sizes){sizes.examples + own.examples, sizes.entries + own.entries};
    }
    const int width = state->item_type.width;
    const bool leads = batch->index == 0;
    ts_buffer *out = batch->out;
    if (ts_parcel_open(&batch->in[ITEMS], state->item_type, batch->scratch, error) ||
        ts_parcel_open(&batch->in[USERS], TS_INT64, batch->scratch, error) ||
        ts_buffer_resize(&out[TARGET], sizes.examples, width, error) ||
        ts_buffer_resize(&out[USER], sizes.examples, sizeof(int64_t), error) ||
        ts_buffer_resize(&out[HISTORY], sizes.entries, width, error) ||
        ts_buffer_resize(&out[HISTORY_OFFSETS], leads + sizes.examples, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *offsets = out[HISTORY_OFFSETS].data;
    offsets[0] = 0;
    ts_windows windows = {width, out[TARGET].data, out[HISTORY].data, out[USER].data, offsets + leads, {0}};
    for (int64_t i = 0; i < users; i++)
        ts_windows_add(&windows, state->rule, ((const int64_t *)batch->in[USERS].data)[i],
                       (const char *)batch->in[ITEMS].data + parts[i].at * width, parts[i].positions);
    batch->carry[HISTORY_OFFSETS] = (ts_carry){.rebased = leads + sizes.examples, .advance = sizes.entries};
    return TS_OK;
}

static ts_status plan_test_user(void *context, int64_t row, int64_t length, ts_error *error)
{
    planning *plan = context;
    if (!passes_held_out(plan->state, row, &plan->held_out))
        return TS_OK;
    ts_span history;
    ts_span truth;
    ts_windows_halve(plan->state->rule, length, &history, &truth);
    plan->sizes.entries += history.count;
    plan->truth += truth.count;
    return cut_user(&plan->state->cuts, row, history.count + truth.count, error);
}

static ts_status open_tests(void *context, ts_run *run, ts_error *error)
{
    windows_state *state = context;
    planning plan = {.state = state};
    state->cuts = (ts_row_cuts){.batch_bytes = run->batch_bytes, .row_cost = 64, .entry_cost = 16, .whole_rows = true};
    if (open_input(state, run, error) || visit_users(state->users, plan_test_user, &plan, error))
        return TS_FAILED;
    declare_list(run->output, "user", TS_INT64, state->test_users);
    declare_ragged(state, run->output, "history", "history/values", state->test_users, plan.sizes.entries);
    declare_ragged(state, run->output, "truth", "truth/values", state->test_users, plan.truth);
    return finish_plan(state, run, error);
}

static ts_status read_tests(const void *context, ts_batch *batch, ts_error *error)
{
    const windows_state *state = context;
    const ts_span users = ts_row_cuts_batch(&state->cuts, batch->index).rows;
    const int64_t *rows = state->held_out + users.first;
    if (ts_buffer_resize(batch->scratch, 3 * users.count, sizeof(ts_span), error) ||
        ts_buffer_resize(&batch->in[SHAPES], 2 * users.count, sizeof(int64_t), error) ||
        ts_rows_locate(state->users, rows, users.count, batch->scratch->data, error))
        return TS_FAILED;
    ts_span *spans = batch->scratch->data; /* each user's events, and then the user's row */
    ts_span *histories = spans + users.count;
    ts_span *truths = histories + users.count;
    int64_t *lengths = batch->in[SHAPES].data;
    for (int64_t i = 0; i < users.count; i++) {
        ts_windows_halve(state->rule, spans[i].count, histories + i, truths + i);
        histories[i].first += spans[i].first;
        truths[i].first += spans[i].first;
        lengths[i] = histories[i].count;
        lengths[users.count + i] = truths[i].count;
        spans[i] = (ts_span){rows[i], 1};
    }
    const ts_array *values = &state->events.ragged.values;
    if (ts_array_fetch(values, histories, users.count, &batch->in[ITEMS], error) ||
        ts_array_fetch(values, truths, users.count, &batch->in[TRUTH_ITEMS], error))
        return TS_FAILED;
    return fetch_users(state, spans, users.count, &batch->in[USERS], error);
}

static ts_status pass_on(ts_batch *batch, int part, ts_type type, int column, ts_error *error)
{
    if (ts_parcel_open(&batch->in[part], type, batch->scratch, error))
        return TS_FAILED;
    ts_buffer_swap(&batch->in[part], &batch->out[column]);
    return TS_OK;
}

static ts_status pass_lengths(ts_batch *batch, int half, int column, ts_error *error)
{
    const int64_t users = batch->in[SHAPES].size / (2 * (int64_t)sizeof(int64_t));
    return ts_offsets_from_lengths((const int64_t *)batch->in[SHAPES].data + half * users, users, batch->index == 0,
                                   &batch->out[column], &batch->carry[column], error);
}

static ts_status compute_tests(const void *context, ts_batch *batch, ts_error *error)
{
    const windows_state *state = context;
    if (pass_on(batch, USERS, TS_INT64, TEST_USER, error) ||
        pass_on(batch, ITEMS, state->item_type, TEST_HISTORY, error) ||
        pass_on(batch, TRUTH_ITEMS, state->item_type, TEST_TRUTH, error) ||
        pass_lengths(batch, 0, TEST_HISTORY_OFFSETS, error))
        return TS_FAILED;
    return pass_lengths(batch, 1, TEST_TRUTH_OFFSETS, error);
}

static void release(void *context)
{
    windows_state *state = context;
    ts_events_close(&state->events);
    ts_row_cuts_free(&state->cuts);
    state->events = (ts_events){0};
    state->users = NULL;
}

/* The file that an output names, which need not exist, with its folder resolved. */
static bool resolve(const char *output, char folder[PATH_MAX], char name[TS_MAX_NAME])
{
    char file[TS_MAX_NAME];
    const char *path;
    ts_error ignored;
    if (ts_input_split(output, file, &path, &ignored))
        return false;
    const char *slash = strrchr(file, '/');
    snprintf(name, TS_MAX_NAME, "%s", slash ? slash + 1 : file);
    return realpath(dirname(file), folder) != NULL;
}

static bool same_file(const char *a, const char *b)
{
    char folder[2][PATH_MAX];
    char name[2][TS_MAX_NAME];
    return resolve(a, folder[0], name[0]) && resolve(b, folder[1], name[1]) && strcmp(folder[0], folder[1]) == 0 &&
           strcmp(name[0], name[1]) == 0;
}

static ts_status run_windows(void *context, ts_run *run, ts_error *error)
{
    static const ts_job examples = {.load = choose_users,
                                    .open = open_examples,
                                    .common_bytes = sizeof(ts_type),
                                    .read = read_examples,
                                    .compute = compute_examples,
                                    .close = release};
    static const ts_job tests = {.load = choose_users,
                                 .open = open_tests,
                                 .common_bytes = sizeof(ts_type),
                                 .read = read_tests,
                                 .compute = compute_tests,
                                 .close = release};
    windows_state *state = context;
    if ((state->test_users > 0) != (state->test_output != NULL))
        return ts_usage(error, "--test-users and --test-output go together");
    if (state->test_output && same_file(run->output_name, state->test_output))
        return ts_usage(error, "--test-output must be another file than -o");
    if ((state->test_output && ts_run_check_output(run, state->test_output, error)) ||
        ts_run_job(run, &examples, state, run->output_name, error))
        return error->status;
    return state->test_output ? ts_run_job(run, &tests, state, state->test_output, error) : TS_OK;
}

const ts_command ts_windows_command = {
    .name = "windows",
    .arguments = "INPUT -o OUT --history N",
    .summary = "Make each event a target, with the items before it as its history",
    .example = "treeslice windows events.h5 --history 69 --min-history 5 -o examples.h5\n"
               "treeslice windows events.h5 --history 69 -o train.h5 --test-users 10000 --test-output test.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .state_bytes = sizeof(windows_state),
    .options = {{options}},
    .jobs = run_windows,
};
