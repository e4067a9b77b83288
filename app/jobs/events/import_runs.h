/* The first half of an import's load step: from its inputs to sorted runs on each rank. */
#pragma once

#include "app/jobs/events/import.h"

/* Collective, but leaves it to the caller to agree on the status. */
ts_status ts_import_make_runs(ts_import *import, const ts_import_options *options, const ts_run *run, ts_error *error);

/* The first input that holds events, from `first` on, or else their count. */
int ts_import_next_events(const ts_import_options *options, int first);
