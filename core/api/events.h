/* Making public events of a log's rows. */
#pragma once

#include "core/algo/numbering.h"
#include "core/algo/string_dict.h"
#include "core/api/call.h"
#include "core/events/sequences.h"
#include "core/text/datetime.h"

enum { TS_API_USER, TS_API_ITEM, TS_API_CATEGORY, TS_API_ROLES };

/* Starts zeroed. */
typedef struct {
    ts_log_rows rows;                   /* a text id is its code */
    ts_string_dict names[TS_API_ROLES]; /* initialised if the role's ids are text */
    bool has_times, has_categories;
    ts_time_unit tick, unit; /* that the rows' times are in, and that the events' get, which loses nothing */
} ts_api_log;

/* Uses up the rows, of which there is at least one. */
ts_status ts_api_events_build(treeslice_events *events, ts_api_log *log, ts_error *error);

/* What treeslice_events.storage points to. */
typedef struct {
    ts_sequences sequences;
    ts_buffer names[TS_API_ROLES];
    ts_numbering numbering[TS_API_ROLES];
} ts_api_event_storage;

/* Points events at their storage, which has the sequences and the numberings so far. Text ids have been numbered. */
ts_status ts_api_events_describe(treeslice_events *events, const ts_string_dict names[TS_API_ROLES], bool has_times,
                                 bool has_categories, ts_time_unit unit, ts_error *error);

/* The numbering that ids state, or else the one that their names have. */
ts_status ts_api_numbering(ts_numbering *numbering, const treeslice_ids *ids, ts_error *error);

void ts_api_log_free(ts_api_log *log);

ts_status ts_api_time_unit(const char *name, ts_time_unit *unit, ts_error *error);
