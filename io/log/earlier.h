/* What an import takes over from an earlier one: the numbers of its ids, and its events. */
#pragma once

#include "io/log/import.h"

/* Takes over the numbers of an earlier import's text ids, so that new ones follow them. Before anything is read. */
ts_status ts_import_keep_numbers(ts_import *import, ts_inputs *inputs, const char *input, ts_error *error);

/* The same, and its items, with their categories, become the only ones that a row may have. */
ts_status ts_import_reuse_ids(ts_import *import, ts_inputs *inputs, const char *input, ts_error *error);

/* Adds earlier events as if their logs were read at this point. Those that `lead` come before all rows, and are the
 * ones whose numbers are kept, so they can stay in their file as the first run. */
ts_status ts_import_add_events(ts_import *import, ts_inputs *inputs, const char *input, bool lead, ts_error *error);
