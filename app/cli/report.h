/* What a run tells its user, on the root: messages, a dry run's table, the closing summary and --json. */
#pragma once

#include "app/run/runner.h"

/* Prints "treeslice: ", `label` and `text` on standard error. Control characters from a file's names are not obeyed. */
void ts_report_line(const char *label, const char *text);

ts_status ts_report_dry_run(const ts_task *task, ts_error *error);
void ts_report_summary(const ts_task *task);

/* Prints the run's JSON object, if `print` is set, and frees it. */
void ts_report_json(ts_run *run, bool print);
