#include "core/events/counts.h"

/* A user's events come in time order, so a stable sort by item puts them in the order of (item, bucket). */
ts_status ts_count_events(ts_merged *events, int width, int64_t bucket_length, ts_buffer *counts, ts_error *error)
{
    const ts_integers values = {events->values.data, events->values.size / width, width};
    const int64_t *times = events->times.data;
    const ts_pair *users = events->users.data;
    if (ts_buffer_resize(counts, values.count, sizeof(ts_count), error))
        return TS_FAILED;
    ts_count *to = counts->data;
    int64_t entries = 0;
    for (int64_t first = 0; first < values.count; first = users++->value) {
        const int64_t count = users->value - first;
        if (ts_buffer_resize(&events->pairs, 2 * count, sizeof(ts_pair), error))
            return TS_FAILED;
        ts_pair *own = events->pairs.data;
        for (int64_t i = 0; i < count; i++)
            own[i] = (ts_pair){ts_integers_at(values, first + i),
                               bucket_length ? ts_bucket_of(times[first + i], bucket_length) : 0};
        ts_radix_sort_serial(own, own + count, count);
        for (int64_t i = 0; i < count; i++) {
            if (i == 0 || own[i].key != own[i - 1].key || own[i].value != own[i - 1].value)
                to[entries++] = (ts_count){users->key, own[i].key, own[i].value, 0};
            to[entries - 1].count++;
        }
    }
    counts->size = entries * (int64_t)sizeof *to;
    return TS_OK;
}
