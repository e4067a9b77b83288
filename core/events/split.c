#include "core/events/split.h"

#include "core/algo/radix_sort.h"
#include "core/events/windows.h"
#include "core/text/time_column.h"

#include <inttypes.h>
#include <string.h>

enum { EVENTS_AT_ONCE = 1 << 19, FEWEST_TO_HALVE = 2, NO_ROW = -1 };

bool ts_split_time_parse(const char *text, ts_time_unit unit, int64_t *time)
{
    const ts_field field = {text, (int)strnlen(text, TS_MAX_NAME), TS_BARE};
    ts_decimal given, number;
    ts_time_unit given_unit = TS_SECONDS;
    if (!ts_field_decimal(field, &number)) {
        if (!ts_field_date(field, &given))
            return false;
    } else if (!ts_time_compact_date(number, &given)) {
        given = number;
        given_unit = ts_time_is_dated(number.whole) ? ts_time_unit_of(number.whole) : unit;
    }
    const __int128_t billion = 1000000000;
    const __int128_t exact = (given.whole * billion + given.billionths) * ts_time_ratio(given_unit, TS_NANOSECONDS);
    const __int128_t tick = billion * ts_time_ratio(unit, TS_NANOSECONDS);
    return !__builtin_add_overflow(exact / tick, (int)(exact % tick > 0), time);
}

ts_status ts_read_integers(const void *source, ts_span events, int64_t *to, ts_error *error)
{
    (void)error;
    const ts_integers *column = source;
    ts_convert(to, TS_INT64, (const char *)column->data + events.first * column->width, ts_type_signed(column->width),
               events.count);
    return TS_OK;
}

static int64_t row_length(ts_offsets rows, int64_t row)
{
    return rows.at[row + 1] - rows.at[row];
}

/* Is given the numbers at some `positions` of a row. */
typedef ts_status row_visitor(void *context, int64_t row, ts_span positions, const int64_t *numbers, ts_error *error);

/* Reads a column once, from start to end, which is the only order that is fast for every file. */
static ts_status scan(ts_offsets rows, ts_event_column column, row_visitor *visit, void *context, ts_error *error)
{
    const int64_t total = rows.at[rows.rows];
    ts_buffer block = {0};
    ts_status status = ts_buffer_resize(&block, ts_min(total, EVENTS_AT_ONCE), sizeof(int64_t), error);
    int64_t *numbers = block.data;
    for (int64_t first = 0, row = 0; first < total && !status; first += EVENTS_AT_ONCE) {
        const int64_t end = ts_min(first + EVENTS_AT_ONCE, total);
        status = column.read(column.source, (ts_span){first, end - first}, numbers, error);
        for (int64_t at = first; at < end && !status; at = ts_min(rows.at[row + 1], end)) {
            while (rows.at[row + 1] <= at)
                row++;
            const ts_span positions = {at - rows.at[row], ts_min(rows.at[row + 1], end) - at};
            status = visit(context, row, positions, numbers + (at - first), error);
        }
    }
    ts_buffer_free(&block);
    return status;
}

/* Chains the rows of one user. */
typedef struct {
    int64_t next;  /* or NO_ROW */
    bool follows;  /* it is not the user's first row */
    int64_t times; /* where its times are held, if the user has several rows */
    int64_t merged;
} row_link;

typedef struct {
    const ts_event_rows *events;
    ts_split_rule rule;
    ts_split *split;
    int64_t *kept;
    row_link *links; /* NULL if each user has one row */
    ts_buffer link_room, times, pairs;
    int64_t last_time;
} planner;

static int64_t user_of(const planner *plan, int64_t row)
{
    return plan->events->user_ids ? plan->events->user_ids[row] : row;
}

static bool starts_user(const planner *plan, int64_t row)
{
    return !plan->links || !plan->links[row].follows;
}

static int64_t next_row(const planner *plan, int64_t row)
{
    return plan->links ? plan->links[row].next : NO_ROW;
}

static int64_t user_length(const planner *plan, int64_t first_row)
{
    int64_t length = 0;
    for (int64_t row = first_row; row != NO_ROW; row = next_row(plan, row))
        length += row_length(plan->events->rows, row);
    return length;
}

static ts_status link_rows(planner *plan, ts_error *error)
{
    const int64_t rows = plan->events->rows.rows;
    bool rising = true;
    for (int64_t row = 1; row < rows; row++)
        rising &= user_of(plan, row - 1) < user_of(plan, row);
    if (rising)
        return TS_OK;
    if (ts_buffer_resize(&plan->pairs, 2 * rows, sizeof(ts_pair), error) ||
        ts_buffer_resize(&plan->link_room, rows, sizeof(row_link), error))
        return TS_FAILED;
    ts_pair *pairs = plan->pairs.data;
    for (int64_t row = 0; row < rows; row++)
        pairs[row] = (ts_pair){user_of(plan, row), row};
    ts_radix_sort_serial(pairs, pairs + rows, rows);
    plan->links = plan->link_room.data;
    for (int64_t i = 0; i < rows; i++)
        plan->links[pairs[i].value] =
            (row_link){.next = i + 1 < rows && pairs[i + 1].key == pairs[i].key ? pairs[i + 1].value : NO_ROW,
                       .follows = i > 0 && pairs[i - 1].key == pairs[i].key};
    return TS_OK;
}

/* Cuts each row at the rule's time, if it has one, and holds the times by which a user's rows will be merged. */
static ts_status visit_times(void *context, int64_t row, ts_span positions, const int64_t *times, ts_error *error)
{
    planner *plan = context;
    const bool by_time = plan->rule.kind == TS_SPLIT_TIME;
    const bool one_of_several = !starts_user(plan, row) || next_row(plan, row) != NO_ROW;
    if (!by_time && !one_of_several)
        return TS_OK;
    if (positions.first == 0)
        plan->last_time = INT64_MIN;
    for (int64_t i = 0; i < positions.count; i++) {
        if (times[i] < plan->last_time)
            return ts_fail(error,
                           "the events of user %" PRId64 " are not in order of time: event %" PRId64 " is at %" PRId64
                           ", after one at %" PRId64,
                           user_of(plan, row), plan->events->rows.at[row] + positions.first + i, times[i],
                           plan->last_time);
        plan->last_time = times[i];
        plan->kept[row] -= by_time && times[i] >= plan->rule.time;
    }
    if (!one_of_several)
        return TS_OK;
    if (positions.first == 0)
        plan->links[row].times = plan->times.size / (int64_t)sizeof *times;
    return ts_buffer_append(&plan->times, times, positions.count * (int64_t)sizeof *times, error);
}

/* Adds the runs of a user with several rows, whose first `training` events in order of time are kept. */
static ts_status merge_rows(planner *plan, int64_t first_row, int64_t length, int64_t training, ts_error *error)
{
    const ts_offsets rows = plan->events->rows;
    if (ts_buffer_resize(&plan->pairs, 2 * length, sizeof(ts_pair), error))
        return TS_FAILED;
    const int64_t *times = plan->times.data;
    ts_pair *order = plan->pairs.data; /* each event's time and row */
    for (int64_t row = first_row, at = 0; row != NO_ROW; row = next_row(plan, row)) {
        plan->kept[row] = 0;
        for (int64_t i = 0; i < row_length(rows, row); i++)
            order[at++] = (ts_pair){times ? times[plan->links[row].times + i] : 0, row};
    }
    ts_radix_sort_serial(order, order + length, length);
    for (int64_t at = 0; at < length;) {
        const int64_t row = order[at].value;
        ts_span run = {rows.at[row] + plan->links[row].merged, 0};
        for (; at < length && order[at].value == row; at++, run.count++)
            plan->kept[row] += at < training;
        plan->links[row].merged += run.count;
        if (ts_buffer_append(&plan->split->runs, &run, sizeof run, error))
            return TS_FAILED;
    }
    return TS_OK;
}

static ts_status add_test_user(planner *plan, int64_t first_row, int64_t length, int64_t seen, ts_error *error)
{
    ts_buffer *runs = &plan->split->runs;
    const int64_t training = plan->rule.kind == TS_SPLIT_USERS ? 0 : seen;
    const int64_t first_run = runs->size / (int64_t)sizeof(ts_span);
    const ts_span whole_row = {plan->events->rows.at[first_row], length};
    plan->kept[first_row] = training;
    if (next_row(plan, first_row) == NO_ROW ? ts_buffer_append(runs, &whole_row, sizeof whole_row, error)
                                            : merge_rows(plan, first_row, length, training, error))
        return TS_FAILED;
    const ts_test_user user = {
        user_of(plan, first_row), seen, length - seen, {first_run, runs->size / (int64_t)sizeof(ts_span) - first_run}};
    return ts_buffer_append(&plan->split->users, &user, sizeof user, error);
}

/* How many of a user's events come before the cut. Only a test user has some on each side. */
static int64_t cut_user(const planner *plan, int64_t first_row, int64_t length, ts_subset_sampler *sampler)
{
    if (plan->rule.kind == TS_SPLIT_USERS)
        return length >= FEWEST_TO_HALVE && ts_subset_takes_next(sampler) ? length / 2 : length;
    if (plan->rule.kind == TS_SPLIT_LAST)
        return length > plan->rule.count ? length - plan->rule.count : length;
    int64_t before = 0;
    for (int64_t row = first_row; row != NO_ROW; row = next_row(plan, row))
        before += plan->kept[row];
    return before;
}

static ts_status choose_test_users(planner *plan, ts_error *error)
{
    const ts_split_rule rule = plan->rule;
    const int64_t rows = plan->events->rows.rows;
    ts_subset_sampler sampler = {rule.seed, rule.count, 0};
    for (int64_t row = 0; row < rows; row++)
        sampler.left += starts_user(plan, row) && user_length(plan, row) >= FEWEST_TO_HALVE;
    if (rule.kind == TS_SPLIT_USERS && sampler.left < rule.count)
        return ts_fail(error, "has %" PRId64 " users with two events or more, but %" PRId64 " are to be held out",
                       sampler.left, rule.count);
    for (int64_t row = 0; row < rows; row++) {
        if (!starts_user(plan, row))
            continue;
        const int64_t length = user_length(plan, row);
        const int64_t seen = cut_user(plan, row, length, &sampler);
        if (seen > 0 && seen < length && add_test_user(plan, row, length, seen, error))
            return TS_FAILED;
    }
    return TS_OK;
}

static ts_status refuse_no_test_user(const planner *plan, ts_error *error)
{
    if (plan->rule.kind == TS_SPLIT_LAST)
        return ts_fail(error, "no user has more events than the last %" PRId64 ", so there is no test user",
                       plan->rule.count);
    const ts_offsets rows = plan->events->rows;
    int64_t before = 0;
    for (int64_t row = 0; row < rows.rows; row++)
        before += plan->kept[row];
    return ts_fail(error,
                   "no user has events both before and from time %" PRId64 ", so there is no test user; %" PRId64
                   " of the %" PRId64 " events are before it",
                   plan->rule.time, before, rows.at[rows.rows]);
}

ts_status ts_split_plan(ts_split *split, const ts_event_rows *events, ts_split_rule rule, ts_error *error)
{
    const bool by_time = rule.kind == TS_SPLIT_TIME;
    if (by_time && !events->times.read)
        return ts_fail(error, "has no times to split by");
    if (ts_buffer_resize(&split->kept, events->rows.rows, sizeof(int64_t), error))
        return TS_FAILED;
    planner plan = {.events = events, .rule = rule, .split = split, .kept = split->kept.data};
    for (int64_t row = 0; row < events->rows.rows; row++)
        plan.kept[row] = row_length(events->rows, row);
    const bool failed = link_rows(&plan, error) ||
                        (events->times.read && (by_time || plan.links) &&
                         scan(events->rows, events->times, visit_times, &plan, error)) ||
                        choose_test_users(&plan, error) ||
                        (split->users.size == 0 && refuse_no_test_user(&plan, error));
    ts_buffer_free(&plan.link_room);
    ts_buffer_free(&plan.times);
    ts_buffer_free(&plan.pairs);
    return failed ? error->status : TS_OK;
}

void ts_split_free(ts_split *split)
{
    ts_buffer_free(&split->kept);
    ts_buffer_free(&split->users);
    ts_buffer_free(&split->runs);
}

typedef struct {
    const int64_t *kept;
    ts_id_map places;
    int64_t *counts;
} item_counter;

static ts_status visit_items(void *context, int64_t row, ts_span positions, const int64_t *items, ts_error *error)
{
    (void)error;
    const item_counter *counter = context;
    const int64_t training = ts_min(positions.count, counter->kept[row] - positions.first);
    for (int64_t i = 0; i < training; i++) {
        const int64_t place = ts_id_map_find(&counter->places, items[i]);
        if (place >= 0)
            counter->counts[place]++;
    }
    return TS_OK;
}

ts_status ts_split_count_items(const ts_split *split, ts_offsets rows, ts_event_column items, ts_integers item_ids,
                               int64_t *counts, ts_error *error)
{
    if (item_ids.count == 0)
        return TS_OK;
    memset(counts, 0, (size_t)item_ids.count * sizeof *counts);
    item_counter counter = {.kept = split->kept.data, .counts = counts};
    ts_buffer slots = {0};
    int64_t repeat;
    ts_status status = ts_id_map_build(&counter.places, item_ids, &slots, &repeat, error);
    if (!status && repeat >= 0)
        status = ts_fail(error, "item_ids has item %" PRId64 " twice", ts_integers_at(item_ids, repeat));
    if (!status)
        status = scan(rows, items, visit_items, &counter, error);
    ts_buffer_free(&slots);
    return status;
}

static void copy_events(ts_integers column, ts_span events, ts_buffer *to, int64_t at)
{
    if (events.count > 0)
        memcpy((char *)to->data + at * column.width, (const char *)column.data + events.first * column.width,
               (size_t)(events.count * column.width));
}

ts_status ts_split_take_training(const ts_split *split, ts_offsets rows, ts_integers column, ts_buffer *to,
                                 ts_buffer *offsets, ts_error *error)
{
    if (ts_buffer_resize(offsets, rows.rows + 1, sizeof(int64_t), error))
        return TS_FAILED;
    const int64_t *kept = split->kept.data;
    int64_t *at = offsets->data;
    at[0] = 0;
    for (int64_t row = 0; row < rows.rows; row++)
        at[row + 1] = at[row] + kept[row];
    if (ts_buffer_resize(to, at[rows.rows], column.width, error))
        return TS_FAILED;
    for (int64_t row = 0; row < rows.rows; row++)
        copy_events(column, (ts_span){rows.at[row], kept[row]}, to, at[row]);
    return TS_OK;
}

ts_status ts_split_take_test(const ts_split *split, ts_test_part part, int64_t history, ts_integers column,
                             ts_buffer *to, ts_buffer *offsets, ts_error *error)
{
    const int64_t count = ts_split_user_count(split);
    if (ts_buffer_resize(offsets, count + 1, sizeof(int64_t), error))
        return TS_FAILED;
    const ts_test_user *users = split->users.data;
    int64_t *at = offsets->data;
    at[0] = 0;
    for (int64_t i = 0; i < count; i++)
        at[i + 1] = at[i] + ts_test_user_part(users + i, part, history).count;
    if (ts_buffer_resize(to, at[count], column.width, error))
        return TS_FAILED;
    for (int64_t i = 0; i < count; i++) {
        const ts_span wanted = ts_test_user_part(users + i, part, history);
        const ts_span *run = (const ts_span *)split->runs.data + users[i].runs.first;
        for (int64_t passed = 0; passed < wanted.first + wanted.count; passed += run->count, run++) {
            const int64_t first = ts_max(wanted.first, passed);
            const int64_t end = ts_min(wanted.first + wanted.count, passed + run->count);
            copy_events(column, (ts_span){run->first + first - passed, end - first}, to, at[i] + first - wanted.first);
        }
    }
    return TS_OK;
}
