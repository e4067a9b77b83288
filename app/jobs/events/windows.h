/* What the two jobs of `windows` share: one writes the examples, and the other the held-out users. */
#pragma once

#include "app/jobs/job.h"
#include "core/events/windows.h"
#include "io/ragged/events.h"
#include "partition/plan/batching.h"

typedef struct {
    ts_type item_type; /* common to all ranks */

    ts_window_rule rule;
    int64_t test_users;
    const char *test_output;
    uint64_t seed;

    ts_events events;
    const ts_rows *users;    /* NULL until the events are open */
    const int64_t *held_out; /* the rows of the test users, rising */
    ts_row_batches cuts;
} ts_windows_state;

extern const ts_job ts_examples_job, ts_held_out_job;

/* The load and close steps of both. */
ts_status ts_windows_choose_users(void *state, ts_run *run, ts_error *error);
void ts_windows_close(void *state);

/* How an open step begins and, once it has added rows to the cuts, ends. */
ts_status ts_windows_open(ts_windows_state *self, ts_run *run, ts_error *error);
ts_status ts_windows_finish_plan(ts_windows_state *self, ts_run *run, ts_error *error);

/* Goes through the users in order, holding few at a time. */
typedef ts_status ts_user_visitor(void *context, int64_t row, int64_t length, ts_error *error);
ts_status ts_windows_visit_users(const ts_rows *users, ts_user_visitor *visit, void *context, ts_error *error);

/* Declare one streamed column, and the two of a ragged group of items. */
void ts_windows_declare_list(ts_output *output, const char *path, ts_type type, int64_t count);
void ts_windows_declare_ragged(const ts_windows_state *self, ts_output *output, const char *group, const char *values,
                               int64_t sequences, int64_t entries);

/* Fetches the ids of spans of users as a parcel. Events without `user_ids` number their users from 0. Any thread. */
ts_status ts_windows_gather_users(const ts_windows_state *self, const ts_span *rows, int64_t count, ts_buffer *raw,
                                  ts_error *error);

/* Whether a user is held out, for rows taken in order. `passed` counts the held-out users before the row. */
static inline bool ts_windows_held_out(const ts_windows_state *self, int64_t row, int64_t *passed)
{
    const bool held_out = *passed < self->test_users && self->held_out[*passed] == row;
    *passed += held_out;
    return held_out;
}
