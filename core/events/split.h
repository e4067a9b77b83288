/* Holding events out of training, to evaluate a model on them.
 *
 * A user is a user id, and may have several rows, as after appending two days' events. Such a user's events are taken
 * in order of time, with ties in the order of the rows, or in the order of the rows alone if there are no times. */
#pragma once

#include "core/algo/id_map.h"
#include "core/algo/offsets.h"
#include "core/text/datetime.h"

typedef enum {
    TS_SPLIT_USERS, /* `count` users, drawn by `seed`, leave training; the second half of their events is the truth */
    TS_SPLIT_LAST,  /* the truth is the last `count` events of each user who has more than that */
    TS_SPLIT_TIME,  /* events from `time` on leave training, and are the truth of the users who have earlier ones */
} ts_split_kind;

typedef struct {
    ts_split_kind kind;
    int64_t count; /* positive */
    int64_t time;  /* in the unit of the events' times */
    uint64_t seed;
} ts_split_rule;

/* Reads an ISO 8601 date, or a number, as the first time in `unit` that is not before it. Digits that spell a date are
 * that date. Otherwise a large number has the unit that its size tells, and a small one is in `unit`. False if it is
 * neither. */
bool ts_split_time_parse(const char *text, ts_time_unit unit, int64_t *time);

/* Writes a span of the events' times or items. */
typedef ts_status ts_event_reader(const void *source, ts_span events, int64_t *to, ts_error *error);

/* The reader for a `source` that is a ts_integers. */
ts_status ts_read_integers(const void *source, ts_span events, int64_t *to, ts_error *error);

/* A number for each event, which need not be in memory. */
typedef struct {
    ts_event_reader *read; /* NULL if there is no such column */
    const void *source;
} ts_event_column;

typedef struct {
    ts_offsets rows;         /* checked, and starting at 0 */
    const int64_t *user_ids; /* each row's; NULL if a row's number is its user */
    ts_event_column times;
} ts_event_rows;

typedef struct {
    int64_t id;
    int64_t seen, truth; /* how many events come before the cut and after it; both are positive */
    ts_span runs;        /* which of the split's runs hold those events */
} ts_test_user;

/* Which events go where. Starts zeroed, and holds no pointers but its buffers. */
typedef struct {
    ts_buffer kept;  /* int64: how many of each row's first events are for training */
    ts_buffer users; /* ts_test_user, in the order of their first rows */
    ts_buffer runs;  /* ts_span: consecutive events; a user's runs are in order of time */
} ts_split;

/* Refuses a rule that leaves no test user, and times that go back within a row where the split depends on them.
 * Messages do not name the events. */
ts_status ts_split_plan(ts_split *split, const ts_event_rows *events, ts_split_rule rule, ts_error *error);

void ts_split_free(ts_split *split);

static inline int64_t ts_split_user_count(const ts_split *split)
{
    return split->users.size / (int64_t)sizeof(ts_test_user);
}

/* Writes how many training events each of `item_ids` has. An event whose item is not among them counts for none. */
ts_status ts_split_count_items(const ts_split *split, ts_offsets rows, ts_event_column items, ts_integers item_ids,
                               int64_t *counts, ts_error *error);

typedef enum {
    TS_TEST_HISTORY, /* the last `history` of the seen items */
    TS_TEST_TRUTH,   /* the items after the cut */
    TS_TEST_SEEN,    /* all the items before the cut */
    TS_TEST_PARTS,
} ts_test_part;

/* Where a part lies among the user's events. */
static inline ts_span ts_test_user_part(const ts_test_user *user, ts_test_part part, int64_t history)
{
    const int64_t earlier = part == TS_TEST_HISTORY ? ts_min(history, user->seen) : user->seen;
    return part == TS_TEST_TRUTH ? (ts_span){user->seen, user->truth} : (ts_span){user->seen - earlier, earlier};
}

/* For events in memory. Each fills `offsets` with int64 from 0, and `to` with elements as wide as those of `column`,
 * which has one for each event. The first gives every row's training events, so a row may come out empty. The second
 * gives one part of every test user. */
ts_status ts_split_take_training(const ts_split *split, ts_offsets rows, ts_integers column, ts_buffer *to,
                                 ts_buffer *offsets, ts_error *error);
ts_status ts_split_take_test(const ts_split *split, ts_test_part part, int64_t history, ts_integers column,
                             ts_buffer *to, ts_buffer *offsets, ts_error *error);
