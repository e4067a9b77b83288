#include "core/events/split.h"

#include "check.h"
#include "core/algo/random.h"

#include <stdlib.h>

enum { ROWS = 12, LONGEST = 6, EVENTS = ROWS * LONGEST, ITEMS = 7, HISTORY = 3, HELD_OUT_USERS = 2 };

/* `numbers` counts the events, so that a column taken from it shows which of them went where. */
typedef struct {
    int64_t offsets[ROWS + 1], users[ROWS], times[EVENTS], owners[EVENTS];
    int32_t numbers[EVENTS], items[EVENTS];
    ts_integers time_column;
    ts_event_rows rows;
    ts_split split;
    ts_buffer taken, taken_offsets;
} fixture;

/* By turns, users have a row each or several, and there are times or none. Times often tie. */
static void set_up(fixture *made, int seed, bool needs_times)
{
    ts_random random = ts_random_at((uint64_t)seed, 0, 0);
    const bool timed = needs_times || seed % 3;
    for (int64_t row = 0, at = 0; row < ROWS; row++) {
        made->users[row] = seed % 2 ? ts_random_below(&random, ROWS / 2) : 5 * row;
        int64_t time = ts_random_below(&random, 6);
        for (int64_t left = ts_random_below(&random, LONGEST + 1); left > 0; left--, at++) {
            made->times[at] = timed ? time += ts_random_below(&random, 3) : 0;
            made->owners[at] = made->users[row];
            made->numbers[at] = (int32_t)at;
            made->items[at] = (int32_t)ts_random_below(&random, ITEMS + 1);
        }
        made->offsets[row + 1] = at;
    }
    made->time_column = (ts_integers){made->times, made->offsets[ROWS], sizeof(int64_t)};
    made->rows =
        (ts_event_rows){{made->offsets, ROWS}, made->users, {timed ? ts_read_integers : NULL, &made->time_column}};
}

static void tear_down(fixture *made)
{
    ts_split_free(&made->split);
    ts_buffer_free(&made->taken);
    ts_buffer_free(&made->taken_offsets);
}

static int64_t events_in_order(const fixture *made, int64_t user, int32_t *events)
{
    int64_t count = 0;
    for (int64_t time = 0; time < 6 + 2 * LONGEST; time++)
        for (int32_t at = 0; at < made->offsets[ROWS]; at++)
            if (made->owners[at] == user && made->times[at] == time)
                events[count++] = at;
    return count;
}

static void check_part(fixture *made, int64_t test_user, ts_test_part part, const int32_t *expected, int64_t count)
{
    ts_error error;
    const ts_integers numbers = {made->numbers, EVENTS, sizeof(int32_t)};
    TS_ASSERT_OK(ts_split_take_test(&made->split, part, HISTORY, numbers, &made->taken, &made->taken_offsets, &error),
                 error);
    const int64_t *at = (const int64_t *)made->taken_offsets.data + test_user;
    CU_ASSERT_FATAL(at[1] - at[0] == count);
    CU_ASSERT(memcmp((int32_t *)made->taken.data + at[0], expected, (size_t)count * sizeof *expected) == 0);
}

/* Checks a user's parts if `tested` says that it is the next test user, and marks its training events. */
static void check_user(fixture *made, ts_split_rule rule, int64_t user, int64_t *tested, bool *training)
{
    const ts_test_user *listed = made->split.users.data;
    const bool is_listed = *tested < ts_split_user_count(&made->split) && listed[*tested].id == user;
    int32_t events[EVENTS];
    const int64_t count = events_in_order(made, user, events);
    int64_t seen = count;
    if (rule.kind == TS_SPLIT_USERS && is_listed)
        seen = count / 2;
    if (rule.kind == TS_SPLIT_LAST && count > rule.count)
        seen = count - rule.count;
    while (rule.kind == TS_SPLIT_TIME && seen > 0 && made->times[events[seen - 1]] >= rule.time)
        seen--;
    for (int64_t i = 0; i < seen; i++)
        training[events[i]] = !(rule.kind == TS_SPLIT_USERS && is_listed);
    CU_ASSERT_FATAL(is_listed == (seen > 0 && seen < count));
    if (!is_listed)
        return;
    check_part(made, *tested, TS_TEST_SEEN, events, seen);
    check_part(made, *tested, TS_TEST_HISTORY, events + ts_max(seen - HISTORY, 0), ts_min(seen, HISTORY));
    check_part(made, (*tested)++, TS_TEST_TRUTH, events + seen, count - seen);
}

static void check_training(fixture *made, const bool *training)
{
    const int64_t item_ids[ITEMS] = {6, 5, 4, 3, 2, 1, 0}; /* item 7 is missing */
    const ts_integers items = {made->items, EVENTS, sizeof(int32_t)};
    int64_t counts[ITEMS];
    ts_error error;
    TS_ASSERT_OK(ts_split_count_items(&made->split, made->rows.rows, (ts_event_column){ts_read_integers, &items},
                                      (ts_integers){item_ids, ITEMS, sizeof(int64_t)}, counts, &error),
                 error);
    TS_ASSERT_OK(ts_split_take_training(&made->split, made->rows.rows,
                                        (ts_integers){made->numbers, EVENTS, sizeof(int32_t)}, &made->taken,
                                        &made->taken_offsets, &error),
                 error);
    int64_t count = 0;
    for (int64_t row = 0; row < ROWS; row++) {
        for (int64_t at = made->offsets[row]; at < made->offsets[row + 1]; at++) {
            if (!training[at])
                continue;
            CU_ASSERT(((int32_t *)made->taken.data)[count++] == at);
            if (made->items[at] < ITEMS)
                counts[ITEMS - 1 - made->items[at]]--;
        }
        CU_ASSERT_FATAL(((int64_t *)made->taken_offsets.data)[row + 1] == count);
    }
    for (int i = 0; i < ITEMS; i++)
        CU_ASSERT(counts[i] == 0);
}

static void check_split(int seed, ts_split_rule rule)
{
    fixture made = {0};
    ts_error error;
    set_up(&made, seed, rule.kind == TS_SPLIT_TIME);
    TS_ASSERT_OK(ts_split_plan(&made.split, &made.rows, rule, &error), error);
    bool training[EVENTS] = {0};
    bool met[5 * ROWS] = {0};
    int64_t tested = 0;
    for (int64_t row = 0; row < ROWS; row++) {
        if (!met[made.users[row]])
            check_user(&made, rule, made.users[row], &tested, training);
        met[made.users[row]] = true;
    }
    CU_ASSERT(tested == ts_split_user_count(&made.split) && (rule.kind != TS_SPLIT_USERS || tested == rule.count));
    check_training(&made, training);
    tear_down(&made);
}

TS_TEST(split, every_kind_agrees_with_plain_loops)
{
    for (int seed = 0; seed < 120; seed++) {
        check_split(seed, (ts_split_rule){TS_SPLIT_USERS, HELD_OUT_USERS, .seed = (uint64_t)seed});
        check_split(seed, (ts_split_rule){TS_SPLIT_LAST, 1 + seed % 3});
        check_split(seed, (ts_split_rule){TS_SPLIT_TIME, .time = 5 + seed % 2});
    }
}

/* One user's two rows, each longer than what is read at once. The second row's times come first. */
TS_TEST(split, rows_may_span_reads)
{
    enum { LENGTH = 600000 };
    ts_error error;
    int32_t *times = ts_allocate((int64_t)2 * LENGTH, sizeof *times, &error);
    for (int32_t i = 0; i < 2 * LENGTH; i++)
        times[i] = (i + LENGTH) % (2 * LENGTH);
    const ts_integers column = {times, (int64_t)2 * LENGTH, sizeof *times};
    const ts_event_rows rows = {
        {(const int64_t[]){0, LENGTH, (int64_t)2 * LENGTH}, 2}, (const int64_t[]){9, 9}, {ts_read_integers, &column}};
    ts_split split = {0};
    TS_ASSERT_OK(ts_split_plan(&split, &rows, (ts_split_rule){TS_SPLIT_TIME, .time = LENGTH - 1}, &error), error);
    const int64_t *kept = split.kept.data;
    const ts_span *runs = split.runs.data;
    CU_ASSERT(kept[0] == 0 && kept[1] == LENGTH - 1 && split.runs.size == 2 * sizeof *runs);
    CU_ASSERT(runs[0].first == LENGTH && runs[1].first == 0);
    ts_split_free(&split);
    free(times);
}

TS_TEST(split, reads_a_time_in_the_unit_of_the_events)
{
    static const struct {
        const char *text;
        ts_time_unit unit;
        int64_t time;
    } cases[] = {
        {"2017-12-03", TS_SECONDS, 1512259200},
        {"2017-12-03T08:00+08:00", TS_MILLISECONDS, 1512259200000},
        {"1512259200", TS_NANOSECONDS, 1512259200000000000},
        {"1512259200001", TS_SECONDS, 1512259201},
        {"20171203", TS_SECONDS, 1512259200},
        {"20171203000100", TS_MILLISECONDS, 1512259260000},
        {"10000101", TS_SECONDS, 10000101},
        {"25", TS_MILLISECONDS, 25},
        {"-2.5", TS_SECONDS, -2},
    };
    int64_t time;
    for (int i = 0; i < TS_COUNT(cases); i++)
        CU_ASSERT(ts_split_time_parse(cases[i].text, cases[i].unit, &time) && time == cases[i].time);
    CU_ASSERT(!ts_split_time_parse("Sunday", TS_SECONDS, &time) && !ts_split_time_parse("", TS_SECONDS, &time));
    CU_ASSERT(!ts_split_time_parse("9999-01-01", TS_NANOSECONDS, &time));
}

static ts_status split_users_of_several_rows(void *context, ts_error *error)
{
    (void)context;
    fixture made = {0};
    set_up(&made, 1, true);
    const bool failed =
        ts_split_plan(&made.split, &made.rows, (ts_split_rule){TS_SPLIT_LAST, 1}, error) ||
        ts_split_take_test(&made.split, TS_TEST_SEEN, 1, made.time_column, &made.taken, &made.taken_offsets, error);
    tear_down(&made);
    return failed ? TS_FAILED : TS_OK;
}

TS_TEST(split, reports_each_failed_allocation)
{
    ts_test_each_allocation(split_users_of_several_rows, NULL);
}
