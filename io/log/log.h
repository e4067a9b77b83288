/* The rows and ids that have been read from logs. */
#pragma once

#include "core/algo/id_map.h"
#include "core/algo/string_dict.h"
#include "core/events/sequences.h"
#include "io/log/format.h"

/* The ids of one role, over all files. The first rows that have any decide their kind. */
typedef struct {
    ts_id_kind kind;
    ts_string_dict names; /* of text ids */
    const char *closed;   /* if set, the input that lists all valid ids: those in `names` or `numbers` */
    ts_id_map numbers;
} ts_log_ids;

/* Starts zeroed. */
typedef struct {
    ts_log_rows rows; /* text ids are codes of their names; times are in `tick` */
    ts_log_ids ids[TS_TIME];
    int files;
    bool has[TS_ROLES];
    ts_time_unit tick;
    ts_time_unit unit; /* the coarsest that loses nothing, and is no coarser than the files' numbers */
    bool undated;      /* some file's times tell no date */
    int64_t filtered, skipped;
    ts_error first_skipped;

    /* If set, it is told what was chosen for each file, before the file is parsed. */
    void (*on_format)(void *context, const char *file, const ts_log_format *format);
    void *context;
} ts_log;

/* Records that a role's ids are text. */
ts_status ts_log_ids_make_text(ts_log_ids *ids, ts_error *error);

void ts_log_free(ts_log *log);
