/* The job that writes the held-out users, each with a history and a truth. */
#include "app/jobs/events/windows.h"

#include "core/batch/ragged.h"

enum { USERS, HISTORY_ITEMS, TRUTH_ITEMS, LENGTHS };           /* what read fetches */
enum { USER, HISTORY, HISTORY_OFFSETS, TRUTH, TRUTH_OFFSETS }; /* the output's columns */

typedef struct {
    ts_windows_state *state;
    int64_t held_out; /* how many of them have gone by */
    int64_t history, truth;
} planning;

static ts_status plan_user(void *context, int64_t row, int64_t length, ts_error *error)
{
    planning *plan = context;
    if (!ts_windows_held_out(plan->state, row, &plan->held_out))
        return TS_OK;
    ts_span history;
    ts_span truth;
    ts_windows_halve(plan->state->rule, length, &history, &truth);
    plan->history += history.count;
    plan->truth += truth.count;
    return ts_row_batches_add(&plan->state->cuts, &(ts_span){0, history.count + truth.count}, 1, error);
}

static ts_status open_held_out(void *state, ts_run *run, ts_error *error)
{
    ts_windows_state *self = state;
    planning plan = {.state = self};
    self->cuts =
        (ts_row_batches){.batch_bytes = run->batch_bytes, .row_cost = 64, .entry_cost = 16, .whole_rows = true};
    if (ts_windows_open(self, run, error) || ts_windows_visit_users(self->users, plan_user, &plan, error))
        return TS_FAILED;
    ts_windows_declare_list(run->output, "user", TS_INT64, self->test_users);
    ts_windows_declare_ragged(self, run->output, "history", "history/values", self->test_users, plan.history);
    ts_windows_declare_ragged(self, run->output, "truth", "truth/values", self->test_users, plan.truth);
    return ts_windows_finish_plan(self, run, error);
}

static ts_status read_held_out(const void *state, ts_batch *batch, ts_error *error)
{
    const ts_windows_state *self = state;
    const ts_span users = ts_row_batches_at(&self->cuts, batch->index).rows;
    const int64_t *rows = self->held_out + users.first;
    if (ts_buffer_resize(batch->scratch, 3 * users.count, sizeof(ts_span), error) ||
        ts_buffer_resize(&batch->in[LENGTHS], 2 * users.count, sizeof(int64_t), error) ||
        ts_rows_locate(self->users, rows, users.count, batch->scratch->data, error))
        return TS_FAILED;
    ts_span *spans = batch->scratch->data; /* each user's events, and then the user's row */
    ts_span *histories = spans + users.count;
    ts_span *truths = histories + users.count;
    int64_t *lengths = batch->in[LENGTHS].data;
    for (int64_t i = 0; i < users.count; i++) {
        ts_windows_halve(self->rule, spans[i].count, histories + i, truths + i);
        histories[i].first += spans[i].first;
        truths[i].first += spans[i].first;
        lengths[i] = histories[i].count;
        lengths[users.count + i] = truths[i].count;
        spans[i] = (ts_span){rows[i], 1};
    }
    const ts_array *values = &self->events.ragged.values;
    if (ts_array_gather(values, histories, users.count, &batch->in[HISTORY_ITEMS], error) ||
        ts_array_gather(values, truths, users.count, &batch->in[TRUTH_ITEMS], error))
        return TS_FAILED;
    return ts_windows_gather_users(self, spans, users.count, &batch->in[USERS], error);
}

static ts_status pass_on(ts_batch *batch, int part, ts_type type, int column, ts_error *error)
{
    if (ts_raw_decode(&batch->in[part], type, batch->scratch, error))
        return TS_FAILED;
    ts_buffer_swap(&batch->in[part], &batch->out[column]);
    return TS_OK;
}

static ts_status pass_lengths(ts_batch *batch, int half, int column, ts_error *error)
{
    const int64_t users = batch->in[LENGTHS].size / (2 * (int64_t)sizeof(int64_t));
    return ts_offsets_from_lengths((const int64_t *)batch->in[LENGTHS].data + half * users, users, batch->index == 0,
                                   &batch->out[column], &batch->carry[column], error);
}

static ts_status compute_held_out(const void *state, ts_batch *batch, ts_error *error)
{
    const ts_windows_state *self = state;
    if (pass_on(batch, USERS, TS_INT64, USER, error) ||
        pass_on(batch, HISTORY_ITEMS, self->item_type, HISTORY, error) ||
        pass_on(batch, TRUTH_ITEMS, self->item_type, TRUTH, error) || pass_lengths(batch, 0, HISTORY_OFFSETS, error))
        return TS_FAILED;
    return pass_lengths(batch, 1, TRUTH_OFFSETS, error);
}

const ts_job ts_held_out_job = {
    .load = ts_windows_choose_users,
    .open = open_held_out,
    .common_bytes = offsetof(ts_windows_state, rule),
    .read = read_held_out,
    .compute = compute_held_out,
    .close = ts_windows_close,
};
