#include "core/events/sequences.h"

#include "check.h"
#include "core/algo/random.h"
#include "core/events/counts.h"

#include <stdlib.h>

enum { ROWS = 600, STEP = 10, BUCKET = 7 };

typedef struct {
    int64_t user, time, place, item;
} event;

typedef struct {
    int64_t user_spacing, time_spacing; /* wide ones leave the sort key too few bits, and so call for ranks */
    event events[ROWS];
} plain_log;

static int compare_events(const void *a, const void *b)
{
    const event *x = a;
    const event *y = b;
    if (x->user != y->user)
        return x->user < y->user ? -1 : 1;
    if (x->time != y->time)
        return x->time < y->time ? -1 : 1;
    return x->place < y->place ? -1 : 1;
}

static ts_status draw_rows(plain_log *log, ts_log_rows *rows, ts_error *error)
{
    for (; rows->count < ROWS; rows->count++) {
        ts_random random = ts_random_at(1, 0, (uint64_t)rows->count);
        event *next = &log->events[rows->count];
        next->user = (ts_random_below(&random, 40) - 20) * log->user_spacing;
        next->time = (ts_random_below(&random, 30) - 15) * log->time_spacing;
        next->item = 1 + ts_random_below(&random, 200);
        next->place = rows->count;
        if (ts_buffer_append(&rows->user_times, &(ts_pair){next->user, next->time * STEP}, sizeof(ts_pair), error) ||
            ts_buffer_append(&rows->items, &(ts_pair){next->item, next->item % 5}, sizeof(ts_pair), error))
            return TS_FAILED;
    }
    qsort(log->events, ROWS, sizeof(event), compare_events);
    return TS_OK;
}

static void check_sequences(const plain_log *log, const ts_sequences *sequences)
{
    int64_t counts[201] = {0};
    int64_t user = 0;
    int64_t kept = 0;
    for (int64_t first = 0, end = 0; first < ROWS; first = end) {
        while (end < ROWS && log->events[end].user == log->events[first].user)
            end++;
        for (const event *next = log->events + first; next < log->events + end; next++, kept++) {
            CU_ASSERT(ts_integers_at(ts_sequences_values(sequences), kept) == next->item);
            CU_ASSERT(((const int64_t *)sequences->times.data)[kept] == next->time);
            counts[next->item]++;
        }
        CU_ASSERT(((const int64_t *)sequences->user_ids.data)[user++] == log->events[first].user);
        CU_ASSERT(((const int64_t *)sequences->offsets.data)[user] == kept);
    }
    CU_ASSERT(user > 0 && user == sequences->users && kept == sequences->events);
    const ts_id_list *items = &sequences->items;
    int64_t listed = 0;
    for (int64_t item = 1; item < TS_COUNT(counts); item++)
        if (counts[item] > 0) {
            CU_ASSERT(((const int64_t *)items->ids.data)[listed] == item);
            CU_ASSERT(((const int64_t *)items->categories.data)[listed] == item % 5);
            CU_ASSERT(((const int64_t *)items->counts.data)[listed++] == counts[item]);
        }
    CU_ASSERT_EQUAL(listed, items->count);
}

static void check_counts(const plain_log *log, const ts_buffer *counts, int64_t events)
{
    const ts_count *entries = counts->data;
    for (const ts_count *entry = entries; entry < entries + counts->size / (int64_t)sizeof *entry; entry++) {
        int64_t count = 0;
        for (const event *next = log->events; next < log->events + ROWS; next++)
            count += next->user == entry->user && next->item == entry->item && next->time >= entry->bucket * BUCKET &&
                     next->time < (entry->bucket + 1) * BUCKET;
        CU_ASSERT(count > 0 && count == entry->count);
        events -= count;
    }
    CU_ASSERT_EQUAL(events, 0);
}

static ts_status count_events(ts_sequences *sequences, ts_merged *events, ts_buffer *counts, ts_error *error)
{
    const int64_t *ids = sequences->user_ids.data, *offsets = sequences->offsets.data;
    for (int64_t user = 0; user < sequences->users; user++)
        if (ts_buffer_append(&events->users, &(ts_pair){ids[user], offsets[user + 1]}, sizeof(ts_pair), error))
            return TS_FAILED;
    ts_buffer_swap(&events->values, &sequences->values);
    ts_buffer_swap(&events->times, &sequences->times);
    return ts_count_events(events, sequences->value_type.width, BUCKET, counts, error);
}

static ts_status build_and_check(void *context, ts_error *error)
{
    ts_log_rows rows = {0};
    ts_sequences sequences = {0};
    ts_merged events = {0};
    ts_buffer counts = {0};
    bool failed = draw_rows(context, &rows, error) || ts_sequences_build(&sequences, &rows, STEP, error);
    if (!failed)
        check_sequences(context, &sequences);
    failed = failed || count_events(&sequences, &events, &counts, error);
    if (!failed)
        check_counts(context, &counts, sequences.events);
    ts_buffer_free(&counts);
    ts_merged_free(&events);
    ts_sequences_free(&sequences);
    ts_log_rows_free(&rows);
    return failed ? TS_FAILED : TS_OK;
}

TS_TEST(sequences, agree_with_a_plain_sort_whichever_allocation_fails)
{
    static plain_log log;
    for (int wide = 0; wide < 4; wide++) {
        log.user_spacing = wide & 1 ? INT64_MAX / 20 : 3;
        log.time_spacing = wide & 2 ? INT64_MAX / 20 / STEP : 1;
        ts_test_each_allocation(build_and_check, &log);
    }
}
