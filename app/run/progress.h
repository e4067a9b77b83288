/* Progress on standard error: a bar on a terminal, and a plain line now and then in a log. */
#pragma once

#include "core/base/sizes.h"

typedef struct {
    bool terminal, drawn;
    int64_t first, total;  /* in any unit of work */
    int64_t earlier_bytes; /* of the output, when this run began */
    double started, due;
} ts_progress;

ts_progress ts_progress_start(int64_t done, int64_t total, int64_t bytes);

/* Cheap enough to call for every batch. `bytes` is all the output so far. */
void ts_progress_show(ts_progress *progress, int64_t done, int64_t bytes);

void ts_progress_end(ts_progress *progress);

typedef struct {
    char text[32];
} ts_formatted;

/* "1.5 GiB", and "0.25 s" or "3 min 20 s". */
ts_formatted ts_format_bytes(double bytes);
ts_formatted ts_format_seconds(double seconds);
