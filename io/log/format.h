/* What a user says of a log, and what is then settled about one file, from its head, before any of it is parsed. */
#pragma once

#include "core/text/json.h"
#include "core/text/time_column.h"

/* What a column stands for. Those before TS_TIME hold ids. */
typedef enum { TS_USER, TS_ITEM, TS_CATEGORY, TS_TIME, TS_ROLES } ts_role;

enum { TS_MAX_WHERE = 64, TS_NO_COLUMN = -1 };

static inline const char *ts_role_name(ts_role role)
{
    static const char *const names[] = {"user", "item", "category", "time"};
    return names[role];
}

/* A column is a name, a number from 1, or "none"; NULL stands for the usual names. */
typedef struct {
    const char *column[TS_ROLES];
    const char *const *filters; /* "COLUMN>=VALUE" */
    int filter_count;
    ts_dialect dialect; /* its separator is found out if it is 0 */
    ts_choice header;
    int time_unit; /* as for ts_time_form_choose */
    const char *time_format;
    const char *missing; /* as for ts_missing_init */
    bool sequences, skip_bad_lines;
    bool categories_only; /* the file lists items and their categories */
    int64_t block_bytes;
} ts_log_options;

typedef enum { TS_IDS_UNDECIDED, TS_IDS_NUMBERS, TS_IDS_TEXT } ts_id_kind;

/* How a row holds its items. */
typedef enum {
    TS_ONE_ITEM,
    TS_ITEM_LIST,   /* the item field is a list */
    TS_ITEM_FIELDS, /* each field from the item's on is an item */
} ts_item_layout;

/* What the files of one import must agree on. The first that has a role decides for it. Starts zeroed. */
typedef struct {
    int files;
    bool has[TS_ROLES];
    ts_id_kind kind[TS_TIME];
    ts_time_unit tick;
} ts_log_schema;

/* Holds no pointers, and depends on the options, the schema so far and the file's head alone. */
typedef struct {
    bool json;
    ts_dialect dialect;
    int64_t header_line; /* its number, or 0 if there is no header */
    int64_t title_lines;
    int64_t first_line; /* the number of the first line below those */
    int64_t first_byte; /* where that line starts in the head */
    int width, needed;  /* fields that a record may have, and must */

    int column[TS_ROLES];
    int filter_column[TS_MAX_WHERE];
    ts_item_layout items;
    bool blanks_in_lists; /* blanks separate the values of a list */
    ts_log_schema schema;
    ts_time_form time;
    ts_column_names names; /* from the header, or the keys of JSON */
} ts_log_format;

/* Whole lines. */
typedef struct {
    const char *at, *end;
} ts_log_sample;

static inline const char *ts_log_split(const ts_log_format *format, ts_record *record, const char *at, const char *end)
{
    return format->json ? ts_json_split(record, at, end, &format->names)
                        : ts_record_split(record, at, end, format->dialect);
}

/* "# remark", or a # before a record that has no second field. A longer record may start with an id such as #tag. */
static inline bool ts_log_is_comment(const char *line, const ts_record *record)
{
    line = ts_skip_mark(line);
    return line[0] == '#' && (line[1] == ' ' || record->filled <= 1);
}

/* Whether a field of sequences is a list: of items, or of their times or categories in brackets. */
static inline bool ts_log_holds_list(const ts_log_format *format, ts_role role, ts_field field)
{
    if (format->items == TS_ONE_ITEM || role == TS_USER || field.length == 0)
        return false;
    if (role != TS_ITEM)
        return field.at[0] == '[';
    return format->items == TS_ITEM_LIST || ts_is_among(field.at[0], "[({") ||
           ts_is_among(field.at[field.length - 1], "]}") ||
           (field.at[field.length - 1] == ')' && !ts_field_has(field, "("));
}

static inline bool ts_log_blanks_separate(const ts_log_format *format, ts_role role)
{
    return role == TS_ITEM && format->items == TS_ITEM_LIST && format->blanks_in_lists;
}

/* Takes the sample's next record that is neither empty nor a comment, or returns false. */
bool ts_log_sample_next(ts_log_sample *sample, const ts_log_format *format, ts_record *record);

/* Whether a field is a name that the options give, or a usual one. */
bool ts_log_is_column_name(ts_field field, const ts_log_options *options);

/* Settles a zeroed format in two steps, whose messages lack the file's name. The first finds the dialect, the title and
 * the header, and moves `head` past them. The second finds the columns and their kinds, and updates format->schema,
 * which the caller has set. */
ts_status ts_log_choose_layout(ts_log_format *format, ts_log_sample *head, const ts_log_options *options,
                               ts_error *error);
ts_status ts_log_choose_columns(ts_log_format *format, ts_log_sample rows, const ts_log_options *options,
                                ts_error *error);
