/* Making each event a target with a history, and holding users out for testing. */
#pragma once

#include "app/jobs/job.h"
#include "core/events/windows.h"

typedef struct {
    const char *input;
    ts_window_rule rule;
    int64_t test_users;
    const char *test_output; /* another file than the job's own; NULL unless there are test users */
    uint64_t seed;
} ts_windows_options;

extern const ts_job ts_windows_job;
