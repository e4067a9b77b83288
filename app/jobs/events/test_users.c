#include "app/jobs/events/test_users.h"

#include <stdio.h>

static const char *const groups[TS_TEST_PARTS] = {
    [TS_TEST_HISTORY] = "history", [TS_TEST_TRUTH] = "truth", [TS_TEST_SEEN] = "seen"};

ts_ragged_columns ts_declare_item_lists(ts_output *output, const char *group, ts_type type, int64_t sequences,
                                        int64_t entries)
{
    char path[TS_MAX_NAME];
    snprintf(path, sizeof path, "%s/values", group);
    ts_ragged_columns columns;
    columns.values = ts_output_stream(output, &(ts_dataset){path, type, .rank = 1, .shape = {entries}});
    columns.offsets =
        ts_level_declare(output, &(ts_level_target){.group = group, .type = TS_INT64, .sequences = sequences});
    ts_output_kind(output, group, "ragged");
    return columns;
}

ts_status ts_test_users_open(ts_test_users_plan *plan, const ts_split *split, int64_t batch_bytes,
                             ts_row_batches *batching, ts_output *output, ts_error *error)
{
    const ts_test_user *users = split->users.data;
    const int64_t count = ts_split_user_count(split);
    plan->user = ts_output_stream(output, &(ts_dataset){"user", TS_INT64, .rank = 1, .shape = {count}});
    for (ts_test_part part = 0; part < TS_TEST_PARTS; part++) {
        int64_t entries = 0;
        for (int64_t i = 0; i < count; i++)
            entries += ts_test_user_part(users + i, part, plan->history).count;
        plan->parts[part] = ts_declare_item_lists(output, groups[part], plan->item_type, count, entries);
    }
    *batching = (ts_row_batches){.batch_bytes = batch_bytes, .row_cost = 96, .entry_cost = 24, .whole_rows = true};
    for (int64_t i = 0; i < count; i++)
        if (ts_row_batches_add(batching, &(ts_span){0, users[i].seen + users[i].truth}, 1, error))
            return TS_FAILED;
    return ts_row_batches_finish(batching, error);
}

ts_status ts_test_users_read(const ts_events *events, const ts_split *split, ts_span users, ts_test_users_in *in,
                             ts_error *error)
{
    if (ts_buffer_resize(&in->split.users, users.count, sizeof(ts_test_user), error) ||
        ts_buffer_resize(&in->split.runs, users.count, sizeof(ts_span), error))
        return TS_FAILED;
    const ts_test_user *from = (const ts_test_user *)split->users.data + users.first;
    ts_test_user *to = in->split.users.data;
    ts_span *joined = in->split.runs.data;
    int64_t runs = 0;
    for (int64_t i = 0, at = 0; i < users.count; at += joined[i++].count) {
        to[i] = (ts_test_user){from[i].id, from[i].seen, from[i].truth, {i, 1}};
        joined[i] = (ts_span){at, from[i].seen + from[i].truth};
        runs += from[i].runs.count;
    }
    return ts_array_gather(&events->ragged.values, (const ts_span *)split->runs.data + from->runs.first, runs,
                           &in->items, error);
}

ts_status ts_test_users_compute(const ts_test_users_plan *plan, ts_test_users_in *in, bool leads, ts_buffer *scratch,
                                ts_batch *batch, ts_error *error)
{
    const ts_test_user *users = in->split.users.data;
    const int64_t count = ts_split_user_count(&in->split);
    if (ts_raw_decode(&in->items, plan->item_type, scratch, error) ||
        ts_buffer_resize(&batch->out[plan->user], count, sizeof(int64_t), error))
        return TS_FAILED;
    for (int64_t i = 0; i < count; i++)
        ((int64_t *)batch->out[plan->user].data)[i] = users[i].id;

    const int width = plan->item_type.width;
    const ts_integers items = {in->items.data, in->items.size / width, width};
    for (ts_test_part part = 0; part < TS_TEST_PARTS; part++) {
        const ts_ragged_columns columns = plan->parts[part];
        if (ts_split_take_test(&in->split, part, plan->history, items, &batch->out[columns.values], scratch, error))
            return TS_FAILED;
        const int64_t *offsets = scratch->data;
        if (ts_buffer_append(&batch->out[columns.offsets], offsets + !leads, (leads + count) * TS_INT64.width, error))
            return TS_FAILED;
        batch->rebase[columns.offsets] = (ts_rebase){.rebased = leads + count, .advance = offsets[count]};
    }
    return TS_OK;
}
