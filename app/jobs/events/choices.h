/* Telling the user what an import chose, so that a wrong choice is seen at once. */
#pragma once

#include "app/jobs/report.h"
#include "io/log/format.h"

/* Adds a file to the ts_report's "files", and prints its format unless that of the file before was the same. */
void ts_report_log_format(void *report, const char *file, const ts_log_format *format);

void ts_report_times(ts_report *report, int64_t first, int64_t last, ts_time_unit unit);
