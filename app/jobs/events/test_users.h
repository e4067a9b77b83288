/* The part of `windows` that writes the test file: each test user's id, history, truth and seen items. */
#pragma once

#include "core/events/split.h"
#include "io/output/output.h"
#include "io/ragged/events.h"
#include "partition/plan/batching.h"

typedef struct {
    int values, offsets;
} ts_ragged_columns;

/* Declares a ragged group of items, such as both files of `windows` have. */
ts_ragged_columns ts_declare_item_lists(ts_output *output, const char *group, ts_type type, int64_t sequences,
                                        int64_t entries);

/* What compute must know. The caller sets the first two members. */
typedef struct {
    ts_type item_type;
    int64_t history;
    int user;
    ts_ragged_columns parts[TS_TEST_PARTS];
} ts_test_users_plan;

/* A batch's input: its users' items as raw chunks, and a split that gives each user one run of them. */
typedef struct {
    ts_buffer items;
    ts_split split;
} ts_test_users_in;

/* Declares the datasets, and cuts the users into batches of about `batch_bytes`. */
ts_status ts_test_users_open(ts_test_users_plan *plan, const ts_split *split, int64_t batch_bytes,
                             ts_row_batches *batching, ts_output *output, ts_error *error);

ts_status ts_test_users_read(const ts_events *events, const ts_split *split, ts_span users, ts_test_users_in *in,
                             ts_error *error);

/* The batch `leads` if it has the first test user. */
ts_status ts_test_users_compute(const ts_test_users_plan *plan, ts_test_users_in *in, bool leads, ts_buffer *scratch,
                                ts_batch *batch, ts_error *error);
