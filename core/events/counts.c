#include "core/events/counts.h"

#include "core/base/parallel.h"

#include <stdlib.h>

enum { USERS_PER_CHUNK = 256 };

typedef struct {
    const ts_sequences *sequences;
    int64_t bucket_length;
    ts_buffer events, scratch; /* a ts_pair for each event */
    int64_t *entries;          /* users + 1: each one's count of entries, and then their offsets */
    ts_buffer *counts;
} counting;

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
static void sort_events(void *context, int64_t first_user, int64_t end_user)
{
    const counting job = *(const counting *)context;
    const ts_integers values = ts_sequences_values(job.sequences);
    const int64_t *offsets = job.sequences->offsets.data;
    const int64_t *times = job.sequences->times.data;
    ts_pair *events = job.events.data;
    for (int64_t user = first_user; user < end_user; user++) {
        const int64_t first = offsets[user];
        const int64_t count = offsets[user + 1] - first;
        for (int64_t i = first; i < first + count; i++)
            events[i] = (ts_pair){ts_integers_at(values, i), bucket_of(times[i], job.bucket_length)};
        ts_radix_sort_serial(events + first, (ts_pair *)job.scratch.data + first, count);
        for (int64_t i = 0; i < count; i++)
            job.entries[user + 1] += starts_entry(events + first, i);
    }
}

static void fill_counts(void *context, int64_t first_user, int64_t end_user)
{
    const counting *job = context;
    const int64_t *offsets = job->sequences->offsets.data;
    const int64_t *user_ids = job->sequences->user_ids.data;
    ts_count *to = job->counts->data;
    for (int64_t user = first_user; user < end_user; user++) {
        const ts_pair *own = (const ts_pair *)job->events.data + offsets[user];
        for (int64_t i = 0, entry = job->entries[user] - 1; i < offsets[user + 1] - offsets[user]; i++) {
            if (starts_entry(own, i))
                to[++entry] = (ts_count){user_ids[user], own[i].key, own[i].value, 0};
            to[entry].count++;
        }
    }
}

ts_status ts_count_events(ts_sequences *sequences, int64_t bucket_length, ts_buffer *counts, ts_error *error)
{
    const int64_t users = sequences->users;
    counting job = {sequences, bucket_length, .entries = ts_allocate(users + 1, sizeof(int64_t), error), counts};
    bool failed = !job.entries || ts_buffer_resize(&job.events, sequences->events, sizeof(ts_pair), error) ||
                  ts_buffer_resize(&job.scratch, sequences->events, sizeof(ts_pair), error);
    if (!failed) {
        ts_parallel_for(users, USERS_PER_CHUNK, sort_events, &job);
        for (int64_t user = 0; user < users; user++)
            job.entries[user + 1] += job.entries[user];
    }
    ts_buffer_free(&job.scratch);
    ts_buffer_free(&sequences->values);
    ts_buffer_free(&sequences->times);
    failed = failed || ts_buffer_resize(counts, job.entries[users], sizeof(ts_count), error);
    if (!failed)
        ts_parallel_for(users, USERS_PER_CHUNK, fill_counts, &job);
    ts_buffer_free(&job.events);
    free(job.entries);
    return failed ? TS_FAILED : TS_OK;
}
