#include "io/log/columns.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum { MOST_USUAL_NAMES = 16 };

/* The likelier come first. */
static const char *const usual_names[TS_ROLES][MOST_USUAL_NAMES] = {
    [TS_USER] = {"user_id", "user", "uid", "customer_id", "visitor_id", "reviewer_id", "client_id", "customer",
                 "session_id"},
    [TS_ITEM] = {"item_id", "item", "iid", "movie_id", "product_id", "parent_asin", "asin", "article_id", "video_id",
                 "book_id", "track_id", "sku", "isbn", "movie", "product"},
    [TS_CATEGORY] = {"category_id", "category", "cate_id", "cat_id", "item_category", "categories", "genres", "genre"},
    [TS_TIME] = {"timestamp", "time", "ts", "event_time", "datetime", "unix_review_time", "time_ms", "timestamp_ms",
                 "created_at", "date", "t_dat"},
};

/* Letter case and punctuation do not count, so that userId, USER_ID and "# User ID" are one name. */
static bool same_name(ts_field a, ts_field b)
{
    for (int i = 0, j = 0;; i++, j++) {
        while (i < a.length && strchr(" _-.#", a.at[i]))
            i++;
        while (j < b.length && strchr(" _-.#", b.at[j]))
            j++;
        if (i == a.length || j == b.length)
            return i == a.length && j == b.length;
        if (tolower((unsigned char)a.at[i]) != tolower((unsigned char)b.at[j]))
            return false;
    }
}

static bool is_number(ts_field field)
{
    return field.length > 0 && (int)strspn(field.at, "0123456789") >= field.length;
}

bool ts_is_column_name(ts_field field, const void *options)
{
    for (ts_role role = 0; role < TS_ROLES; role++) {
        const char *given = ((const ts_log_options *)options)->column[role];
        if (given && !is_number(ts_field_of(given)) && same_name(field, ts_field_of(given)))
            return true;
        for (const char *const *name = usual_names[role]; *name; name++)
            if (same_name(field, ts_field_of(*name)))
                return true;
    }
    return false;
}

static ts_status list_header(const ts_delimited *file, ts_error *error)
{
    for (int i = 0; i < file->header.filled; i++)
        ts_error_append(error, "%s%.*s", i == 0 ? "; its columns are " : ", ", TS_SHOW_FIELD(file->header.field[i]));
    return TS_FAILED;
}

/* Leaves TS_NO_COLUMN if no column has the name. */
static ts_status find_name(const ts_delimited *file, ts_field name, int *column, ts_error *error)
{
    *column = TS_NO_COLUMN;
    for (int i = 0; i < file->header.filled; i++) {
        if (!same_name(file->header.field[i], name))
            continue;
        if (*column != TS_NO_COLUMN)
            return ts_fail(error, "%s: columns %d and %d are both named '%.*s'; give the number of one", file->name,
                           *column + 1, i + 1, TS_SHOW_FIELD(name));
        *column = i;
    }
    return TS_OK;
}

ts_status ts_log_find_column(const ts_delimited *file, ts_field given, int *column, ts_error *error)
{
    if (is_number(given)) {
        const long number = strtol(given.at, NULL, 10);
        if (number < 1 || number > file->width)
            return ts_fail(error, "%s: has no column %.*s; its columns are 1..%d", file->name, TS_SHOW_FIELD(given),
                           file->width);
        *column = (int)number - 1;
        return TS_OK;
    }
    if (file->header.count == 0)
        return ts_fail(error, "%s: has no header that names a column '%.*s'; give the column's number, from 1",
                       file->name, TS_SHOW_FIELD(given));
    if (find_name(file, given, column, error))
        return TS_FAILED;
    if (*column != TS_NO_COLUMN)
        return TS_OK;
    ts_error_set(error, TS_FAILED, "%s: has no column '%.*s'", file->name, TS_SHOW_FIELD(given));
    return list_header(file, error);
}

static ts_status find_role(ts_log_columns *columns, ts_role role, ts_error *error)
{
    const ts_delimited *file = columns->file;
    const char *given = columns->options->column[role];
    int *column = &columns->column[role];
    *column = TS_NO_COLUMN;
    if (columns->is_category_file && (role == TS_USER || role == TS_TIME))
        return TS_OK;
    if (given && role >= TS_CATEGORY && !columns->is_category_file && strcasecmp(given, "none") == 0)
        return TS_OK;
    if (given)
        return ts_log_find_column(file, ts_field_of(given), column, error);
    for (const char *const *name = usual_names[role]; *name && *column == TS_NO_COLUMN; name++)
        if (find_name(file, ts_field_of(*name), column, error))
            return TS_FAILED;
    if (*column == TS_NO_COLUMN && columns->is_category_file)
        *column = role == TS_ITEM ? 0 : file->width - 1;
    if (*column != TS_NO_COLUMN || role >= TS_CATEGORY)
        return TS_OK;
    if (file->header.count == 0)
        return ts_fail(error,
                       "%s: has no header, so give its %d columns by number, as in " TS_PARAM(user) " 1 " TS_PARAM(
                           item) " 2 " TS_PARAM(time) " %d",
                       file->name, file->width, (int)ts_max(file->width, 3));
    ts_error_set(error, TS_FAILED, "%s: %s must say which column holds the %s", file->name,
                 role == TS_USER ? TS_PARAM(user) : TS_PARAM(item), ts_role_name(role));
    return list_header(file, error);
}

/* What a column's fields look like in the sample. */
typedef struct {
    int filled;
    int numbers;
    int codes; /* digits that no number keeps: with leading zeros, or too many */
    int in_unit[TS_NANOSECONDS + 1];
    int clocks;             /* times of day, as 8:30 or 830 */
    int dates, timed_dates; /* as digits alone */
} column_profile;

#define DATE "%Y%m%d"
#define TIMED_DATE "%Y%m%d%H%M%S"

static bool is_digit_date(ts_field field, int digits, const char *format)
{
    ts_decimal seconds;
    return field.length == digits && is_number(field) &&
           (memcmp(field.at, "19", 2) == 0 || memcmp(field.at, "20", 2) == 0) &&
           ts_field_formatted_date(field, format, &seconds);
}

static column_profile profile_column(const ts_delimited *file, int column)
{
    column_profile profile = {0};
    ts_record record;
    const char *at = file->sample;
    for (int seen = 0; at < file->sample_end && seen<TS_SAMPLE_RECORDS; seen += record.filled> 0) {
        at = ts_record_split(&record, at, file->sample_end, file->separator);
        if (column >= record.filled || record.field[column].length == 0)
            continue;
        const ts_field field = record.field[column];
        ts_decimal number;
        int64_t id;
        profile.filled++;
        profile.codes += is_number(field) && !ts_field_id(field, &id);
        /* Numbers that a spreadsheet has respelled, as 2,268,318 or 2.27E+06, are not taken for text. */
        profile.numbers += (int)strspn(field.at, "0123456789+-.,'Ee ") >= field.length &&
                           (ts_is_digit(field.at[0]) || field.at[0] == '-') &&
                           !memchr(field.at + 1, '-', (size_t)field.length - 1);
        if (ts_field_decimal(field, &number))
            profile.in_unit[ts_time_unit_of(number.whole)]++;
        profile.clocks += field.length <= 6 || field.at[1] == ':' || field.at[2] == ':';
        profile.dates += is_digit_date(field, 8, DATE);
        profile.timed_dates += is_digit_date(field, 14, TIMED_DATE);
    }
    return profile;
}

/* A few words among numbers are taken for bad lines, since one such line must not renumber every id. */
static ts_status choose_id_kind(const ts_log_columns *columns, ts_role role, ts_error *error)
{
    ts_log_ids *ids = &columns->ids[role];
    if (ids->kind != TS_IDS_UNDECIDED || columns->column[role] == TS_NO_COLUMN)
        return TS_OK;
    const column_profile profile = profile_column(columns->file, columns->column[role]);
    if (profile.codes > 0 || 2 * profile.numbers < profile.filled || profile.filled == 0)
        return ts_log_ids_make_text(ids, error);
    ids->kind = TS_IDS_NUMBERS;
    return TS_OK;
}

/* Times of day would put the events of different days in the wrong order. */
static ts_status check_time_of_day(const ts_log_columns *columns, ts_error *error)
{
    const ts_delimited *file = columns->file;
    const int time = columns->column[TS_TIME];
    int date;
    if (columns->options->column[TS_TIME] || time == TS_NO_COLUMN)
        return TS_OK;
    if (find_name(file, ts_field_of("date"), &date, error))
        return TS_FAILED;
    if (date == TS_NO_COLUMN || date == time)
        return TS_OK;
    const column_profile profile = profile_column(file, time);
    if (2 * profile.clocks <= profile.filled)
        return TS_OK;
    return ts_fail(
        error,
        "%s: has dates in column %d and times of day in column %d; join them, or choose one with " TS_PARAM(time),
        file->name, date + 1, time + 1);
}

static void guess_time_form(ts_log_columns *columns)
{
    const column_profile profile = profile_column(columns->file, columns->column[TS_TIME]);
    if (2 * ts_max(profile.dates, profile.timed_dates) > profile.filled) {
        columns->time_format = profile.dates > profile.timed_dates ? DATE : TIMED_DATE;
        return;
    }
    for (ts_time_unit unit = TS_MILLISECONDS; unit <= TS_NANOSECONDS; unit++)
        if (profile.in_unit[unit] >= ts_max(profile.in_unit[columns->unit], 1))
            columns->unit = unit;
}

static ts_status choose_time_form(ts_log_columns *columns, ts_log *log, ts_error *error)
{
    const ts_log_options *options = columns->options;
    if (check_time_of_day(columns, error))
        return TS_FAILED;
    columns->time_format = options->time_format;
    if (options->time_unit >= 0)
        columns->unit = (ts_time_unit)options->time_unit;
    else if (columns->column[TS_TIME] != TS_NO_COLUMN && !options->time_format)
        guess_time_form(columns);
    if (log->files == 0)
        log->tick = columns->unit == TS_NANOSECONDS ? TS_NANOSECONDS : TS_MICROSECONDS;
    if (columns->unit > log->tick)
        return ts_fail(error, "%s: has times in nanoseconds, so it must be the first log", columns->file->name);
    columns->tick = log->tick;
    return TS_OK;
}

static ts_status check_roles(const ts_log_columns *columns, ts_log *log, ts_error *error)
{
    const char *name = columns->file->name;
    for (ts_role role = 0; role < TS_ROLES; role++) {
        const bool has = columns->column[role] != TS_NO_COLUMN;
        if (role == TS_TIME && !columns->is_category_file && log->files > 0 && has != log->has[role])
            return ts_fail(error, "%s: has %s time column, unlike the logs before it", name, has ? "a" : "no");
        log->has[role] |= has;
    }
    if (columns->column[TS_ITEM] == columns->column[columns->is_category_file ? TS_CATEGORY : TS_USER])
        return ts_fail(error, "%s: column %d cannot be both the item and the %s", name, columns->column[TS_ITEM] + 1,
                       columns->is_category_file ? "category" : "user");
    return TS_OK;
}

/* The fields that every row should have. Some programs leave out the empty fields at the end of a row, so a short row
 * counts as damaged only if the sample has no second one. */
static int usual_fields(const ts_delimited *file)
{
    int fullest = 0;
    int fewest = file->width;
    int next_fewest = file->width;
    ts_record record;
    const char *at = file->sample;
    for (int seen = 0; at < file->sample_end && seen < TS_SAMPLE_RECORDS;) {
        at = ts_record_split(&record, at, file->sample_end, file->separator);
        if (record.filled == 0)
            continue;
        seen++;
        fullest = (int)ts_max(fullest, record.filled);
        next_fewest = (int)ts_clamp(record.count, fewest, next_fewest);
        fewest = (int)ts_min(fewest, record.count);
    }
    return (int)ts_min(fullest, next_fewest);
}

ts_status ts_log_columns_find(ts_log_columns *columns, ts_log *log, ts_error *error)
{
    columns->ids = log->ids;
    columns->needed = usual_fields(columns->file);
    for (ts_role role = 0; role < TS_ROLES; role++) {
        if (find_role(columns, role, error) || (role < TS_TIME && choose_id_kind(columns, role, error)))
            return TS_FAILED;
        columns->needed = (int)ts_max(columns->needed, columns->column[role] + 1);
    }
    if (check_roles(columns, log, error) || (!columns->is_category_file && choose_time_form(columns, log, error)))
        return TS_FAILED;
    for (; columns->filter_count < columns->options->filter_count; columns->filter_count++) {
        ts_where *filter = &columns->filter[columns->filter_count];
        if (ts_log_parse_where(columns, columns->options->filters[columns->filter_count], filter, error))
            return error->status;
        columns->needed = (int)ts_max(columns->needed, filter->column + 1);
    }
    return TS_OK;
}
