/* The rows and ids that have been read from logs, and the options for reading them. */
#pragma once

#include "core/algo/id_map.h"
#include "core/algo/string_dict.h"
#include "core/events/sequences.h"
#include "core/text/datetime.h"
#include "io/text/delimited.h"

/* What a column stands for. Those before TS_TIME hold ids. */
typedef enum { TS_USER, TS_ITEM, TS_CATEGORY, TS_TIME, TS_ROLES } ts_role;

enum { TS_MAX_WHERE = 64 };

/* What the user asked for. A column is a name, a number from 1, or "none"; NULL stands for the usual names. */
typedef struct {
    const char *column[TS_ROLES];
    const char *const *filters; /* "COLUMN>=VALUE" */
    int filter_count;
    ts_dialect separator; /* found out if its byte is 0 */
    ts_header_choice header;
    int time_unit; /* a ts_time_unit, or -1 to go by the numbers' size */
    const char *time_format;
    bool skip_bad_lines;
    int64_t block_bytes;
} ts_log_options;

typedef enum { TS_IDS_UNDECIDED, TS_IDS_NUMBERS, TS_IDS_TEXT } ts_id_kind;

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
    int64_t filtered, skipped;
    ts_error first_skipped;
} ts_log;

const char *ts_role_name(ts_role role);

/* Records that a role's ids are text. */
ts_status ts_log_ids_make_text(ts_log_ids *ids, ts_error *error);

void ts_log_free(ts_log *log);
