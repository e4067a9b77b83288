/* What the two jobs of `import` share: one writes events, and the other a tensor of counts. */
#pragma once

#include "app/jobs/job.h"
#include "core/events/counts.h"
#include "io/log/import.h"
#include "io/tensor/declare.h"
#include "io/tensor/tensor.h"
#include "partition/plan/batching.h"

typedef struct {
    /* Common to all ranks, for the tensor of counts. */
    ts_tensor_target target;
    ts_tensor_columns columns;
    ts_even_batches cuts;
    int64_t first_bucket;

    ts_log_options log;
    const char *separator, *text, *categories, *categories_item, *ids_from, *bucket;
    ts_texts where;
    int64_t min_events, max_events;
    bool counts;

    int64_t bucket_seconds;
    ts_import import;
    const ts_count *entries;
} ts_import_state;

extern const ts_job ts_counts_job;

/* How the load step of both begins: reads the logs into `import.sequences`, and reports on them. */
ts_status ts_import_load(ts_import_state *self, ts_run *run, ts_error *error);

/* The close step of both. */
void ts_import_close(void *state);
