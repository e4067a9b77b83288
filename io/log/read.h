/* Reading logs: delimited text or JSON Lines, with a row for each event. OpenMP's threads share the parsing. */
#pragma once

#include "io/fs/inputs.h"
#include "io/log/log.h"

/* Appends the rows of log->share of the files, in order, that pass the filters. It settles the format of every file. */
ts_status ts_log_read(ts_log *log, ts_inputs *inputs, const char *const *files, int count,
                      const ts_log_options *options, ts_error *error);

/* Where a part's share of the files is likely to begin: at the start of a line, which may yet be inside quotes. For the
 * part after the last, it is INT64_MAX. */
int64_t ts_log_share_begin(const char *const *files, int count, ts_part part);

/* Fills `rows->items` from a file of items and their categories, after the logs. Text items that the logs lack are
 * left out. Without names that it knows, the item is the first column and the category the last.
 * options->categories_only is set. */
ts_status ts_log_read_categories(ts_log *log, ts_inputs *inputs, const char *file, const ts_log_options *options,
                                 ts_log_rows *rows, ts_error *error);
