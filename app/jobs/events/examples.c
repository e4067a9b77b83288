/* The job that writes examples. Batches are cut by events, so that one long sequence is shared like any other work. */
#include "app/jobs/events/windows.h"

#include <inttypes.h>

enum { ITEMS, USERS, PARTS };                    /* what read fetches */
enum { TARGET, USER, HISTORY, HISTORY_OFFSETS }; /* the output's columns */

typedef struct {
    const ts_windows_state *state;
    int64_t held_out; /* how many of them have gone by */
    int64_t longest;
    ts_window_sizes sizes;
} planning;

static ts_status measure_user(void *context, int64_t row, int64_t length, ts_error *error)
{
    (void)error;
    planning *plan = context;
    if (ts_windows_held_out(plan->state, row, &plan->held_out))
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
    return ts_row_batches_add(context, &(ts_span){0, length}, 1, error);
}

static ts_status open_examples(void *state, ts_run *run, ts_error *error)
{
    ts_windows_state *self = state;
    planning plan = {.state = self};
    if (ts_windows_open(self, run, error) || ts_windows_visit_users(self->users, measure_user, &plan, error))
        return TS_FAILED;
    if (plan.sizes.examples == 0)
        ts_run_say(run, "no event%s has %" PRId64 " before it, so there are no examples",
                   self->test_users > 0 ? " outside the test users" : "", self->rule.min_history);
    ts_windows_declare_list(run->output, "target", self->item_type, plan.sizes.examples);
    ts_windows_declare_list(run->output, "user", TS_INT64, plan.sizes.examples);
    ts_windows_declare_ragged(self, run->output, "history", "history/values", plan.sizes.examples, plan.sizes.entries);

    const int64_t items = ts_min(self->rule.history, plan.longest) + 2;
    const int64_t event_cost = items * self->item_type.width + 2 * (int64_t)sizeof(int64_t);
    const ts_array *values = &self->events.ragged.values;
    ts_run_fit_batches(run, ts_size_multiply(values->chunk_bytes / values->type.width, event_cost));
    self->cuts = (ts_row_batches){.batch_bytes = run->batch_bytes, .row_cost = 32, .entry_cost = event_cost};
    return ts_windows_visit_users(self->users, cut_user, &self->cuts, error) ? TS_FAILED
                                                                             : ts_windows_finish_plan(self, run, error);
}

/* A user's part of a batch. */
typedef struct {
    ts_span positions; /* in the user's sequence; none if the user is held out */
    int64_t at;        /* of the first, among the fetched items */
} user_part;

static int64_t held_out_before(const ts_windows_state *self, int64_t row)
{
    int64_t low = 0;
    for (int64_t high = self->test_users; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (self->held_out[middle] < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static ts_status read_examples(const void *state, ts_batch *batch, ts_error *error)
{
    const ts_windows_state *self = state;
    const ts_row_batch cut = ts_row_batches_at(&self->cuts, batch->index);
    const int64_t lead = ts_min(cut.skipped, self->rule.history);
    const ts_span items = {cut.entries.first - lead, cut.entries.count + lead};
    if (ts_buffer_resize(batch->scratch, cut.rows.count + 1, sizeof(int64_t), error) ||
        ts_buffer_resize(&batch->in[PARTS], cut.rows.count, sizeof(user_part), error) ||
        ts_rows_offsets(self->users, cut.rows, batch->scratch->data, error))
        return TS_FAILED;
    const int64_t *offsets = batch->scratch->data;
    user_part *parts = batch->in[PARTS].data;
    int64_t passed = held_out_before(self, cut.rows.first);
    for (int64_t i = 0; i < cut.rows.count; i++) {
        const int64_t first = ts_max(offsets[i], cut.entries.first);
        const int64_t end = ts_min(offsets[i + 1], cut.entries.first + cut.entries.count);
        const bool held_out = ts_windows_held_out(self, cut.rows.first + i, &passed);
        parts[i] = (user_part){{first - offsets[i], held_out ? 0 : end - first}, first - items.first};
    }
    if (ts_array_gather(&self->events.ragged.values, &items, 1, &batch->in[ITEMS], error))
        return TS_FAILED;
    return ts_windows_gather_users(self, &cut.rows, 1, &batch->in[USERS], error);
}

static ts_status compute_examples(const void *state, ts_batch *batch, ts_error *error)
{
    const ts_windows_state *self = state;
    const user_part *parts = batch->in[PARTS].data;
    const int64_t users = batch->in[PARTS].size / (int64_t)sizeof *parts;
    ts_window_sizes sizes = {0};
    for (int64_t i = 0; i < users; i++) {
        const ts_window_sizes own = ts_windows_measure(self->rule, parts[i].positions);
        sizes = (ts_window_sizes){sizes.examples + own.examples, sizes.entries + own.entries};
    }
    const int width = self->item_type.width;
    const bool leads = batch->index == 0;
    ts_buffer *out = batch->out;
    if (ts_raw_decode(&batch->in[ITEMS], self->item_type, batch->scratch, error) ||
        ts_raw_decode(&batch->in[USERS], TS_INT64, batch->scratch, error) ||
        ts_buffer_resize(&out[TARGET], sizes.examples, width, error) ||
        ts_buffer_resize(&out[USER], sizes.examples, sizeof(int64_t), error) ||
        ts_buffer_resize(&out[HISTORY], sizes.entries, width, error) ||
        ts_buffer_resize(&out[HISTORY_OFFSETS], leads + sizes.examples, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *offsets = out[HISTORY_OFFSETS].data;
    offsets[0] = 0;
    ts_windows windows = {width, out[TARGET].data, out[HISTORY].data, out[USER].data, offsets + leads, {0}};
    for (int64_t i = 0; i < users; i++)
        ts_windows_add(&windows, self->rule, ((const int64_t *)batch->in[USERS].data)[i],
                       (const char *)batch->in[ITEMS].data + parts[i].at * width, parts[i].positions);
    batch->carry[HISTORY_OFFSETS] = (ts_rebase){.rebased = leads + sizes.examples, .advance = sizes.entries};
    return TS_OK;
}

const ts_job ts_examples_job = {
    .load = ts_windows_choose_users,
    .open = open_examples,
    .common_bytes = offsetof(ts_windows_state, rule),
    .read = read_examples,
    .compute = compute_examples,
    .close = ts_windows_close,
};
