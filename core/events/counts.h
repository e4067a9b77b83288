/* Counting how often each user met each item, in buckets of time. */
#pragma once

#include "core/events/merge.h"

typedef struct {
    int64_t user, item, bucket, count;
} ts_count;

/* A time over `length`, rounded down; a length of 0 makes one bucket. */
static inline int64_t ts_bucket_of(int64_t time, int64_t length)
{
    return length == 0 ? 0 : time / length - (time % length < 0);
}

/* Fills `counts` with a ts_count for each distinct (user, item, bucket), in that order, on the calling thread. The
 * events' values have `width` bytes, and they need times only if there is a `bucket_length`. */
ts_status ts_count_events(ts_merged *events, int width, int64_t bucket_length, ts_buffer *counts, ts_error *error);
