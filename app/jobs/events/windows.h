/* Making each event a target with a history, and holding events out for testing. */
#pragma once

#include "app/jobs/job.h"
#include "core/events/split.h"
#include "core/events/windows.h"

typedef struct {
    const char *input;
    ts_window_rule rule;
    const char *test_output; /* another file than the job's own; if it is NULL, nothing is held out */
    ts_split_rule split;     /* but for its time, which depends on the unit of the events */
    const char *test_from;   /* that time, as ts_split_time_parse takes it */
} ts_windows_options;

extern const ts_job ts_windows_job;
