#include "core/api/events.h"

#include "core/base/parallel.h"
#include "core/events/split.h"

#include <stdlib.h>
#include <string.h>

enum { GRAIN = 1 << 16 };

void treeslice_events_free(treeslice_events *events)
{
    if (!events)
        return;
    ts_api_event_storage *storage = events->storage;
    if (storage) {
        ts_sequences_free(&storage->sequences);
        for (int role = 0; role < TS_API_ROLES; role++)
            ts_buffer_free(&storage->names[role]);
    }
    free(storage);
    *events = (treeslice_events){0};
}

void ts_api_log_free(ts_api_log *log)
{
    ts_log_rows_free(&log->rows);
    for (int role = 0; role < TS_API_ROLES; role++)
        ts_string_dict_free(&log->names[role]);
}

ts_status ts_api_time_unit(const char *name, ts_time_unit *unit, ts_error *error)
{
    for (*unit = TS_SECONDS; *unit <= TS_NANOSECONDS; ++*unit)
        if (strcmp(name, ts_time_unit_name(*unit)) == 0)
            return TS_OK;
    return ts_invalid(error, "the unit of time '%.60s' is not one of s, ms, us and ns", name);
}

static int64_t number_of(const ts_string_dict *names, int64_t code)
{
    return names->shards && code != TS_NO_CATEGORY ? ts_string_dict_number_of(names, code) : code;
}

static void number_rows(void *context, int64_t first, int64_t end)
{
    const ts_api_log *log = context;
    ts_pair *user_times = log->rows.user_times.data, *items = log->rows.items.data;
    for (int64_t i = first; i < end; i++) {
        user_times[i].key = number_of(&log->names[TS_API_USER], user_times[i].key);
        items[i] = (ts_pair){number_of(&log->names[TS_API_ITEM], items[i].key),
                             number_of(&log->names[TS_API_CATEGORY], items[i].value)};
    }
}

/* Lists the names of `ids`, if they are text, and adds any new ones to their numbering. */
static ts_status describe_ids(treeslice_ids *ids, const ts_string_dict *names, ts_buffer *text, ts_numbering *numbering,
                              ts_error *error)
{
    ts_buffer list = {0};
    const int64_t count = names->shards ? ids->count : 0;
    bool failed = count > 0 && ts_string_dict_list(names, ids->ids, count, &list, error);
    const char *const *texts = list.data;
    for (int64_t i = 0; i < count && !failed; i++)
        failed = ts_buffer_append(text, texts[i], (int64_t)strlen(texts[i]) + 1, error);
    if (!failed)
        ts_numbering_extend(numbering, ids->ids, texts, count);
    *ids =
        (treeslice_ids){ids->count, ids->ids, text->data, text->size, numbering->values, (int64_t)2 * numbering->steps};
    ts_buffer_free(&list);
    return failed ? TS_FAILED : TS_OK;
}

static treeslice_ragged ragged_of(int64_t lists, const ts_buffer *offsets, const ts_buffer *values, int width)
{
    const int64_t *at = offsets->data;
    return (treeslice_ragged){lists, at, {values->data, at[lists], width}};
}

ts_status ts_api_events_describe(treeslice_events *events, const ts_string_dict names[TS_API_ROLES], bool has_times,
                                 bool has_categories, ts_time_unit unit, ts_error *error)
{
    ts_api_event_storage *storage = events->storage;
    ts_sequences *own = &storage->sequences;
    if (!has_times)
        ts_buffer_free(&own->times);
    events->sequences = ragged_of(own->users, &own->offsets, &own->values, own->value_type.width);
    events->times = own->times.data;
    events->time_unit = ts_time_unit_name(unit);
    events->users = (treeslice_ids){own->users, own->user_ids.data};
    events->items = (treeslice_ids){own->items.count, own->items.ids.data};
    events->categories.count = names[TS_API_CATEGORY].numbered.size / (int64_t)sizeof(ts_pair);
    events->item_counts = own->items.counts.data;
    events->item_categories = has_categories ? own->items.categories.data : NULL;
    treeslice_ids *ids[TS_API_ROLES] = {&events->users, &events->items, &events->categories};
    for (int role = 0; role < TS_API_ROLES; role++)
        if ((role != TS_API_CATEGORY || has_categories) &&
            describe_ids(ids[role], &names[role], &storage->names[role], &storage->numbering[role], error))
            return TS_FAILED;
    return TS_OK;
}

ts_status ts_api_events_build(treeslice_events *events, ts_api_log *log, ts_error *error)
{
    ts_api_event_storage *storage = events->storage = ts_allocate(1, sizeof *storage, error);
    if (!storage)
        return TS_FAILED;
    bool any_text = false;
    for (int role = 0; role < TS_API_ROLES; role++) {
        any_text |= log->names[role].shards != NULL;
        storage->numbering[role] = ts_numbering_whole();
        if (log->names[role].shards && ts_string_dict_number(&log->names[role], error))
            return TS_FAILED;
    }
    if (any_text)
        ts_parallel_for(log->rows.count, GRAIN, number_rows, log);
    if (ts_sequences_build(&storage->sequences, &log->rows, ts_time_ratio(log->unit, log->tick), error))
        return TS_FAILED;
    return ts_api_events_describe(events, log->names, log->has_times, log->has_categories, log->unit, error);
}

typedef struct {
    ts_buffer users, values[TS_TEST_PARTS], offsets[TS_TEST_PARTS];
} test_storage;

void treeslice_held_out_free(treeslice_held_out *test)
{
    if (!test)
        return;
    test_storage *storage = test->storage;
    if (storage) {
        ts_buffer_free(&storage->users);
        for (int part = 0; part < TS_TEST_PARTS; part++) {
            ts_buffer_free(&storage->values[part]);
            ts_buffer_free(&storage->offsets[part]);
        }
    }
    free(storage);
    *test = (treeslice_held_out){0};
}

static ts_status choose_rule(ts_split_rule *rule, const treeslice_events *events, const treeslice_split *split,
                             ts_error *error)
{
    if (ts_api_check_range("last", split->last, 0, INT64_MAX, error) ||
        ts_api_check_range("users", split->users, 0, INT64_MAX, error) ||
        ts_api_check_range("history", split->history, 0, INT64_MAX, error))
        return TS_INVALID;
    if ((split->last > 0) + (split->at != NULL) + (split->users > 0) != 1)
        return ts_invalid(error, "give one of " TS_PARAM(last) ", " TS_PARAM(at) " and " TS_PARAM(users));
    *rule = (ts_split_rule){split->at     ? TS_SPLIT_TIME
                            : split->last ? TS_SPLIT_LAST
                                          : TS_SPLIT_USERS,
                            split->last + split->users, .seed = split->seed};
    if (!split->at)
        return TS_OK;
    ts_time_unit unit;
    if (!events->times)
        return ts_fail(error, "the events have no times, which " TS_PARAM(at) " needs");
    if (ts_api_time_unit(events->time_unit ? events->time_unit : "s", &unit, error))
        return TS_INVALID;
    if (!ts_split_time_parse(split->at, unit, &rule->time))
        return ts_invalid(error, TS_PARAM(at) " is '%.60s', which is neither a number nor an ISO 8601 date", split->at);
    return TS_OK;
}

static ts_status take_training(treeslice_events *train, const ts_split *plan, const treeslice_events *events,
                               ts_error *error)
{
    const ts_offsets rows = {events->sequences.offsets, events->sequences.lists};
    const ts_integers values = ts_api_integers(events->sequences.values), times = {events->times, values.count, 8};
    const ts_integers items = {events->items.ids, events->items.ids ? events->items.count : 0, 8};
    *train = *events;
    ts_api_event_storage *storage = train->storage = ts_allocate(1, sizeof *storage, error);
    if (!storage)
        return TS_FAILED;
    ts_sequences *own = &storage->sequences;
    if (ts_split_take_training(plan, rows, values, &own->values, &own->offsets, error) ||
        (events->times && ts_split_take_training(plan, rows, times, &own->times, &own->offsets, error)) ||
        (items.count > 0 && (ts_buffer_resize(&own->items.counts, items.count, sizeof(int64_t), error) ||
                             ts_split_count_items(plan, rows, (ts_event_column){ts_read_integers, &values}, items,
                                                  own->items.counts.data, error))))
        return TS_FAILED;
    train->sequences = ragged_of(rows.rows, &own->offsets, &own->values, values.width);
    train->times = own->times.data;
    train->item_counts = own->items.counts.data;
    return TS_OK;
}

static ts_status take_test(treeslice_held_out *test, const ts_split *plan, ts_integers values, int64_t history,
                           ts_error *error)
{
    const int64_t count = ts_split_user_count(plan);
    test_storage *own = test->storage = ts_allocate(1, sizeof *own, error);
    if (!own || ts_buffer_resize(&own->users, count, sizeof(int64_t), error))
        return TS_FAILED;
    test->user = own->users.data;
    for (int64_t i = 0; i < count; i++)
        ((int64_t *)own->users.data)[i] = ((const ts_test_user *)plan->users.data)[i].id;
    treeslice_ragged *parts[TS_TEST_PARTS] = {
        [TS_TEST_HISTORY] = &test->history, [TS_TEST_TRUTH] = &test->truth, [TS_TEST_SEEN] = &test->seen};
    for (ts_test_part part = 0; part < TS_TEST_PARTS; part++) {
        if (ts_split_take_test(plan, part, history, values, &own->values[part], &own->offsets[part], error))
            return TS_FAILED;
        *parts[part] = ragged_of(count, &own->offsets[part], &own->values[part], values.width);
    }
    return TS_OK;
}

treeslice_status treeslice_events_split(treeslice_events *train, treeslice_held_out *test,
                                        const treeslice_events *events, const treeslice_split *split,
                                        treeslice_error *error)
{
    const ts_integers values = ts_api_integers(events->sequences.values), times = {events->times, values.count, 8};
    const ts_event_rows rows = {{events->sequences.offsets, events->sequences.lists},
                                events->users.ids,
                                {events->times ? ts_read_integers : NULL, &times}};
    ts_error cause;
    ts_split_rule rule;
    ts_split plan = {0};
    *train = (treeslice_events){0};
    *test = (treeslice_held_out){0};
    const bool failed = ts_api_check_ragged("events", &events->sequences, &cause) ||
                        choose_rule(&rule, events, split, &cause) ||
                        (ts_split_plan(&plan, &rows, rule, &cause) && ts_error_at(&cause, "events")) ||
                        take_training(train, &plan, events, &cause) ||
                        take_test(test, &plan, values, split->history ? split->history : INT64_MAX, &cause);
    ts_split_free(&plan);
    if (failed) {
        treeslice_events_free(train);
        treeslice_held_out_free(test);
    }
    return ts_api_finish(failed, &cause, error);
}
