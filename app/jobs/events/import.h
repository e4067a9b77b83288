/* Turning logs, and earlier events, into events, or into a tensor of counts. */
#pragma once

#include "app/jobs/job.h"
#include "io/log/import.h"

typedef struct {
    const char *const *inputs;
    int input_count;
    ts_log_options log;                       /* `block_bytes` may be 0 */
    bool text[TS_TIME];                       /* the roles whose ids are text, however they look */
    const char *categories, *categories_item; /* a file of categories, and its column of items; may be NULL */
    const char *ids_from;                     /* an earlier import; may be NULL */
    int64_t min_events, max_events;           /* of a user who is kept; the second is 0 for no limit */
    int64_t bucket_seconds;                   /* along the counts' third axis; 0 if they have none */
    int64_t memory;                           /* bytes of rows that a rank may hold; 0 to take a share of its node's */
} ts_import_options;

extern const ts_job ts_import_job, ts_import_counts_job;

/* How the load step of both begins: sorts the inputs into runs on each rank, cuts their merge, and reports on it. For
 * `counts`, a batch holds whole users. Collective. */
ts_status ts_import_load(ts_import *import, const ts_import_options *options, bool counts, ts_run *run,
                         ts_error *error);
