/* Reading logs: delimited text or JSON Lines, with a row for each event. OpenMP's threads share the parsing. */
#pragma once

#include "io/fs/inputs.h"
#include "io/log/log.h"

/* Appends the rows of the files, in order, that pass the filters. */
ts_status ts_log_read(ts_log *log, ts_inputs *inputs, const char *const *files, int count,
                      const ts_log_options *options, ts_error *error);

/* Fills `rows->items` from a file of items and their categories, after the logs. Text items that the logs lack are
 * left out. Without names that it knows, the item is the first column and the category the last.
 * options->categories_only is set. */
ts_status ts_log_read_categories(ts_log *log, ts_inputs *inputs, const char *file, const ts_log_options *options,
                                 ts_log_rows *rows, ts_error *error);
