/* From the rows of a log to each user's sequence of events, in parallel. */
#pragma once

#include "core/algo/radix_sort.h"
#include "core/base/type.h"

enum { TS_NO_CATEGORY = -1 };

/* A log's rows in file order, as the two arrays of ts_pair that get sorted. Starts zeroed. */
typedef struct {
    int64_t count;
    ts_buffer user_times; /* user, time */
    ts_buffer items;      /* item, category */
} ts_log_rows;

void ts_log_rows_free(ts_log_rows *rows);

/* Items in id order. Each buffer holds int64. */
typedef struct {
    int64_t count;
    ts_buffer ids, categories, counts;
} ts_item_list;

/* Sorts rows of (item, category) and lists their items, each with the first category that the rows give it. */
ts_status ts_item_list_take(ts_item_list *list, ts_pair *items, int64_t rows, ts_error *error);

/* Gives each item the category, or the count, that it has in `from`: TS_NO_CATEGORY or 0 if it is not there. */
void ts_item_list_copy_categories(ts_item_list *list, const ts_item_list *from);
void ts_item_list_copy_counts(ts_item_list *list, const ts_item_list *from);

void ts_item_list_free(ts_item_list *list);

/* Users in id order, and their events in time order with ties in file order. Starts zeroed. */
typedef struct {
    int64_t users, events;
    ts_buffer user_ids, offsets, times; /* int64 */
    ts_buffer values;                   /* item ids */
    ts_type value_type;                 /* int32 if every item id fits, else int64 */
    ts_item_list items;
} ts_sequences;

/* Uses up `rows`, of which there is at least one. Times are divided by `time_step`, a divisor of them all. At its peak
 * it holds 56 bytes a row, the rows included. */
ts_status ts_sequences_build(ts_sequences *sequences, ts_log_rows *rows, int64_t time_step, ts_error *error);

/* Drops the users with fewer than `fewest` or more than `most` events, and the items that only they had. */
ts_status ts_sequences_keep(ts_sequences *sequences, int64_t fewest, int64_t most, ts_error *error);

/* Makes the item ids 1, 2, ... in their order. They must be positive and no more than the log had rows. */
ts_status ts_sequences_renumber_items(ts_sequences *sequences, ts_error *error);

void ts_sequences_free(ts_sequences *sequences);

static inline ts_integers ts_sequences_values(const ts_sequences *sequences)
{
    return (ts_integers){sequences->values.data, sequences->events, sequences->value_type.width};
}
