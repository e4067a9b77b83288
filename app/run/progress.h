/* Progress on standard error: a bar on a terminal, and a plain line now and then in a log. */
#pragma once

#include "core/batch/summary.h"

typedef struct {
    bool terminal, drawn;
    int64_t first, total;  /* batches */
    int64_t earlier_bytes; /* of the output, when this run began */
    double started, due;
} ts_progress;

ts_progress ts_progress_start(const ts_summary *cursor, int64_t batches);

/* Cheap enough to call for every batch. `observer` is a ts_progress. */
void ts_progress_show(void *observer, const ts_summary *cursor);

void ts_progress_end(ts_progress *progress);

typedef struct {
    char text[32];
} ts_formatted;

/* "1.5 GiB", and "0.25 s" or "3 min 20 s". */
ts_formatted ts_format_bytes(double bytes);
ts_formatted ts_format_seconds(double seconds);
