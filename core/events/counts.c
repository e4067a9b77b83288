#include "core/events/counts.h"

#include <stdlib.h>

static int64_t bucket_of(int64_t time, int64_t length)
{
    return length == 0 ? 0 : time / length - (time % length < 0);
}

static bool starts_entry(const ts_pair *events, int64_t i)
{
    return i == 0 || events[i].key != events[i - 1].key || events[i].value != events[i - 1].value;
}

/* Makes each user's events (item, bucket) in order, and counts its entries in entries[user + 1]. They come in time
 * order, so a stable sort by item is enough. */
static void sort_events(const ts_sequences *sequences, int64_t bucket_length, ts_pair *events, ts_pair *spare,
                        int64_t *entries)
{
    const ts_integers values = ts_sequences_values(sequences);
    const int64_t *offsets = sequences->offsets.data;
    const int64_t *times = sequences->times.data;
#pragma omp parallel for schedule(dynamic, 256)
    for (int64_t user = 0; user < sequences->users; user++) {
        const int64_t first = offsets[user];
        const int64_t count = offsets[user + 1] - first;
        for (int64_t i = first; i < first + count; i++)
            events[i] = (ts_pair){ts_integers_at(values, i), bucket_of(times[i], bucket_length)};
        ts_radix_sort_serial(events + first, spare + first, count);
        for (int64_t i = 0; i < count; i++)
            entries[user + 1] += starts_entry(events + first, i);
    }
}

static ts_status fill_counts(const ts_sequences *sequences, const ts_pair *events, int64_t *entries, ts_buffer *counts,
                             ts_error *error)
{
    for (int64_t user = 0; user < sequences->users; user++)
        entries[user + 1] += entries[user];
    if (ts_buffer_resize(counts, entries[sequences->users], sizeof(ts_count), error))
        return TS_FAILED;
    const int64_t *offsets = sequences->offsets.data;
    const int64_t *user_ids = sequences->user_ids.data;
    ts_count *to = counts->data;
#pragma omp parallel for schedule(dynamic, 256)
    for (int64_t user = 0; user < sequences->users; user++) {
        const ts_pair *own = events + offsets[user];
        for (int64_t i = 0, entry = entries[user] - 1; i < offsets[user + 1] - offsets[user]; i++) {
            if (starts_entry(own, i))
                to[++entry] = (ts_count){user_ids[user], own[i].key, own[i].value, 0};
            to[entry].count++;
        }
    }
    return TS_OK;
}

ts_status ts_count_events(ts_sequences *sequences, int64_t bucket_length, ts_buffer *counts, ts_error *error)
{
    ts_buffer events = {0};
    ts_buffer spare = {0};
    int64_t *entries = ts_allocate(sequences->users + 1, sizeof *entries, error);
    bool failed = !entries || ts_buffer_resize(&events, sequences->events, sizeof(ts_pair), error) ||
                  ts_buffer_resize(&spare, sequences->events, sizeof(ts_pair), error);
    if (!failed)
        sort_events(sequences, bucket_length, events.data, spare.data, entries);
    ts_buffer_free(&spare);
    ts_buffer_free(&sequences->values);
    ts_buffer_free(&sequences->times);
    failed = failed || fill_counts(sequences, events.data, entries, counts, error);
    ts_buffer_free(&events);
    free(entries);
    return failed ? TS_FAILED : TS_OK;
}
