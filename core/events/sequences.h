/* From the rows of a log to each user's sequence of events, in parallel. */
#pragma once

#include "core/algo/radix_sort.h"
#include "core/base/type.h"
#include "core/events/id_list.h"

/* A log's rows in file order, as the two arrays of ts_pair that get sorted. Starts zeroed. */
typedef struct {
    int64_t count;
    ts_buffer user_times; /* user, time */
    ts_buffer items;      /* item, category */
} ts_log_rows;

void ts_log_rows_free(ts_log_rows *rows);

/* Sorts rows of (item, category) and lists their items, each with the first category that the rows give it. */
ts_status ts_list_items(ts_id_list *list, ts_pair *items, int64_t rows, ts_error *error);

/* Users in id order, and their events in time order with ties in file order. Starts zeroed. */
typedef struct {
    int64_t users, events;
    ts_buffer user_ids, offsets, times; /* int64 */
    ts_buffer values;                   /* item ids */
    ts_type value_type;                 /* int32 if every item id fits, else int64 */
    ts_id_list items;
} ts_sequences;

/* Uses up `rows`, of which there is at least one. Times are divided by `time_step`, a divisor of them all. At its peak
 * it holds 56 bytes a row, the rows included. */
ts_status ts_sequences_build(ts_sequences *sequences, ts_log_rows *rows, int64_t time_step, ts_error *error);

void ts_sequences_free(ts_sequences *sequences);

static inline ts_integers ts_sequences_values(const ts_sequences *sequences)
{
    return (ts_integers){sequences->values.data, sequences->events, sequences->value_type.width};
}
