#include "app/jobs/events/windows.h"

#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HELD_OUT }; /* the shared block: the held-out users' rows */
enum { USERS_AT_ONCE = 1 << 16, FEWEST_TO_HOLD_OUT = 2 };

static const ts_option options[] = {
    {"history", "N", TS_OPTION_INTEGER, offsetof(ts_windows_state, rule.history),
     "The most earlier items that a target gets", NULL, 1, INT32_MAX, .required = true},
    {"min-history", "N", TS_OPTION_INTEGER, offsetof(ts_windows_state, rule.min_history),
     "The fewest earlier events that make an event a target", "1", 0, INT32_MAX},
    {"test-users", "N", TS_OPTION_INTEGER, offsetof(ts_windows_state, test_users), "Hold out this many users", "0", 0,
     INT64_MAX},
    {"test-output", "OUT", TS_OPTION_TEXT, offsetof(ts_windows_state, test_output),
     "Where to write the histories and truth of --test-users"},
    {"seed", "S", TS_OPTION_SEED, offsetof(ts_windows_state, seed), "The same seed holds out the same users", "0"},
    {0},
};

static ts_status open_events(ts_windows_state *self, const ts_run *run, ts_error *error)
{
    if (self->users)
        return TS_OK;
    if (ts_events_open_input(&self->events, run->inputs, run->arguments[0], ts_is_ragged, error))
        return TS_FAILED;
    self->users = &self->events.ragged.level[0].rows;
    return TS_OK;
}

ts_status ts_windows_visit_users(const ts_rows *users, ts_user_visitor *visit, void *context, ts_error *error)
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
    ts_subset_sampler chooser;
    ts_buffer *rows; /* NULL while the candidates are counted */
} choosing;

static ts_status consider_user(void *context, int64_t row, int64_t length, ts_error *error)
{
    choosing *choice = context;
    if (length < FEWEST_TO_HOLD_OUT)
        return TS_OK;
    if (!choice->rows)
        choice->chooser.left++;
    else if (ts_subset_takes_next(&choice->chooser))
        return ts_buffer_append(choice->rows, &row, sizeof row, error);
    return TS_OK;
}

ts_status ts_windows_choose_users(void *state, ts_run *run, ts_error *error)
{
    ts_windows_state *self = state;
    choosing choice = {{self->seed, self->test_users, 0}, NULL};
    if (self->test_users == 0)
        return TS_OK;
    if (open_events(self, run, error) || ts_windows_visit_users(self->users, consider_user, &choice, error))
        return TS_FAILED;
    if (choice.chooser.left < self->test_users)
        return ts_fail(error, "%s: has %" PRId64 " users with two events or more, but --test-users is %" PRId64,
                       self->events.ragged.name, choice.chooser.left, self->test_users);
    choice.rows = &run->shared[HELD_OUT];
    return ts_windows_visit_users(self->users, consider_user, &choice, error);
}

ts_status ts_windows_open(ts_windows_state *self, ts_run *run, ts_error *error)
{
    if (open_events(self, run, error))
        return TS_FAILED;
    self->item_type = ts_type_working(self->events.ragged.values.type);
    self->held_out = run->shared[HELD_OUT].data;
    return TS_OK;
}

void ts_windows_declare_list(ts_output *output, const char *path, ts_type type, int64_t count)
{
    ts_output_stream(output, &(ts_dataset){.path = path, .type = type, .rank = 1, .shape = {count}});
}

void ts_windows_declare_ragged(const ts_windows_state *self, ts_output *output, const char *group, const char *values,
                               int64_t sequences, int64_t entries)
{
    ts_windows_declare_list(output, values, self->item_type, entries);
    ts_level_declare(output, &(ts_level_target){.group = group, .type = TS_INT64, .sequences = sequences});
    ts_output_kind(output, group, "ragged");
}

ts_status ts_windows_finish_plan(ts_windows_state *self, ts_run *run, ts_error *error)
{
    ts_output_kind(run->output, "", "examples");
    ts_output_integer(run->output, "", "max_history", self->rule.history);
    ts_output_integer(run->output, "", "min_history", self->rule.min_history);
    if (self->test_users > 0) {
        ts_output_integer(run->output, "", "test_users", self->test_users);
        ts_output_unsigned(run->output, "", "seed", self->seed);
    }
    if (ts_row_batches_finish(&self->cuts, error))
        return TS_FAILED;
    run->batches = self->cuts.batches;
    return TS_OK;
}

ts_status ts_windows_gather_users(const ts_windows_state *self, const ts_span *rows, int64_t count, ts_buffer *raw,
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

void ts_windows_close(void *state)
{
    ts_windows_state *self = state;
    ts_events_close(&self->events);
    ts_row_batches_free(&self->cuts);
    self->events = (ts_events){0};
    self->users = NULL;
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

static ts_status run_windows(void *state, ts_run *run, ts_error *error)
{
    ts_windows_state *self = state;
    if ((self->test_users > 0) != (self->test_output != NULL))
        return ts_invalid(error, "--test-users and --test-output go together");
    if (self->test_output && same_file(run->output_name, self->test_output))
        return ts_invalid(error, "--test-output must be another file than -o");
    if ((self->test_output && ts_run_check_output(run, self->test_output, error)) ||
        ts_run_job(run, &ts_examples_job, self, run->output_name, error))
        return error->status;
    return self->test_output ? ts_run_job(run, &ts_held_out_job, self, self->test_output, error) : TS_OK;
}

const ts_command ts_windows_command = {
    .name = "windows",
    .arguments = "INPUT -o OUT --history N",
    .summary = "Make each event a target, with the items before it as its history",
    .example = "treeslice windows events.h5 --history 69 --min-history 5 -o examples.h5\n"
               "treeslice windows events.h5 --history 69 -o train.h5 --test-users 10000 --test-output test.h5",
    .min_inputs = 1,
    .max_inputs = 1,
    .state_bytes = sizeof(ts_windows_state),
    .options = {{options}},
    .jobs = run_windows,
};
