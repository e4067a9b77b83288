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

/* A reader's share of files that are taken as one stream of bytes. It reads the records that start in begin..end-1,
 * and the whole of each small or gzip file that does. Zeroed, it is everything. */
typedef struct {
    int64_t begin, end;
    int64_t ended; /* set by reading: where the next share must begin, which is past `end` if a record was open there */
    int64_t lines; /* likewise: those of the last file that lie before that place, from `begin` on if `inside` */
    bool inside;   /* the share begins and ends in one file */
} ts_log_share;

/* A line that could not be read. */
typedef struct {
    char file[TS_MAX_NAME];
    int64_t line;
    bool relative; /* it is counted from the start of the share */
    ts_error cause;
} ts_bad_line;

/* Starts zeroed. */
typedef struct {
    ts_log_rows rows; /* text ids are codes of their names; times are in `tick` */
    ts_log_ids ids[TS_TIME];
    int files;
    bool has[TS_ROLES];
    ts_time_unit tick;
    ts_time_unit unit;   /* the coarsest that loses nothing, and is no coarser than the files' numbers */
    bool undated;        /* some file's times tell no date */
    bool undated_events; /* nor do those of some earlier events */
    int64_t filtered, skipped;
    ts_bad_line first_bad; /* if any were skipped, or `stopped` */
    bool stopped;          /* reading failed at a bad line */
    ts_log_share share;

    /* If set, it is called to take the rows away whenever there are `most_rows` or some more. */
    ts_status (*on_full)(void *owner, ts_error *error);
    void *owner;
    int64_t most_rows;

    /* If set, it is told what was chosen for each file, before the file is parsed. */
    void (*on_format)(void *context, const char *file, const ts_log_format *format);
    void *context;
} ts_log;

/* Records that a role's ids are text. */
ts_status ts_log_ids_make_text(ts_log_ids *ids, ts_error *error);

/* Has the rows taken away if they are too many. */
ts_status ts_log_make_room(ts_log *log, ts_error *error);

/* What the files so far have settled; and the same for a log that is to go on from there. */
ts_log_schema ts_log_schema_of(const ts_log *log);
ts_status ts_log_adopt(ts_log *log, const ts_log_schema *schema, ts_error *error);

/* Fails with the place and the cause of a bad line. One that `stopped` the reading says how to get past it. */
ts_status ts_bad_line_describe(const ts_bad_line *bad, bool stopped, ts_error *error);

void ts_log_free(ts_log *log);
