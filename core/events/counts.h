/* Counting how often each user met each item, in buckets of time. */
#pragma once

#include "core/events/sequences.h"

typedef struct {
    int64_t user, item, bucket, count;
} ts_count;

/* Fills `counts` with a ts_count for each distinct (user, item, bucket), in that order. An event's bucket is its time
 * over `bucket_length`, rounded down; a length of 0 makes one bucket. Frees the sequences' values and times. */
ts_status ts_count_events(ts_sequences *sequences, int64_t bucket_length, ts_buffer *counts, ts_error *error);
