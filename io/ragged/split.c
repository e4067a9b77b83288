#include "io/ragged/split.h"

static ts_status read_array(const void *array, ts_span events, int64_t *to, ts_error *error)
{
    return ts_array_read(array, events, TS_INT64, to, error);
}

static ts_event_column column_of(const ts_array *array)
{
    return (ts_event_column){array->storage ? read_array : NULL, array};
}

static ts_status count_items(const ts_events *events, const ts_split *split, ts_offsets rows, ts_buffer *counts,
                             ts_error *error)
{
    const int64_t items = events->item_ids.count;
    ts_buffer ids = {0};
    const bool failed = ts_array_load(&events->item_ids, TS_INT64, &ids, error) ||
                        ts_buffer_resize(counts, items, sizeof(int64_t), error) ||
                        ts_split_count_items(split, rows, column_of(&events->ragged.values),
                                             (ts_integers){ids.data, items, sizeof(int64_t)}, counts->data, error);
    ts_buffer_free(&ids);
    return failed ? TS_FAILED : TS_OK;
}

ts_status ts_events_split(const ts_events *events, ts_split_rule rule, ts_split *split, ts_buffer *item_counts,
                          ts_error *error)
{
    const ts_rows *rows = &events->ragged.level[0].rows;
    ts_buffer offsets = {0};
    ts_buffer users = {0};
    bool failed = ts_array_check_stored(rows->array, error) ||
                  ts_buffer_resize(&offsets, rows->count + 1, sizeof(int64_t), error) ||
                  ts_rows_offsets(rows, (ts_span){0, rows->count}, offsets.data, error) ||
                  (events->user_ids.storage && ts_array_load(&events->user_ids, TS_INT64, &users, error));
    const ts_event_rows view = {{offsets.data, rows->count}, users.data, column_of(&events->times)};
    if (!failed && (ts_split_plan(split, &view, rule, error) ||
                    (events->item_ids.storage && count_items(events, split, view.rows, item_counts, error))))
        failed = ts_error_at(error, "%s", events->ragged.name);
    ts_buffer_free(&users);
    ts_buffer_free(&offsets);
    return failed ? TS_FAILED : TS_OK;
}
