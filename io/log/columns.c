/* Finding a log's columns, and from their first values what they hold. */
#include "core/base/c_locale.h"
#include "core/text/id_column.h"
#include "core/text/where.h"
#include "io/log/format.h"

enum { MOST_USUAL_NAMES = 24 };

/* The likelier come first. */
static const char *const usual_names[TS_ROLES][MOST_USUAL_NAMES] = {
    [TS_USER] = {"user_id", "user", "uid", "customer_id", "visitor_id", "reviewer_id", "client_id", "customer",
                 "session_id"},
    [TS_ITEM] = {TS_ITEM_COLUMN_NAMES, "items", "item_ids", "item_id_list"},
    [TS_CATEGORY] = {"category_id", "category", "cate_id", "cat_id", "item_category", "categories", "genres", "genre"},
    [TS_TIME] = {"timestamp", "time", "ts", "event_time", "datetime", "unix_review_time", "time_ms", "timestamp_ms",
                 "created_at", "date", "t_dat"},
};

typedef struct {
    ts_log_format *format;
    const ts_log_options *options;
    ts_log_sample rows;
    ts_missing missing;
} survey;

bool ts_log_is_column_name(ts_field field, const ts_log_options *options)
{
    for (ts_role role = 0; role < TS_ROLES; role++) {
        const char *given = options->column[role];
        if (given && !ts_field_is_digits(ts_field_of(given)) && !ts_field_is_one_of(field, "none") &&
            ts_column_names_match(field, ts_field_of(given)))
            return true;
        for (const char *const *name = usual_names[role]; *name; name++)
            if (ts_column_names_match(field, ts_field_of(*name)))
                return true;
    }
    return false;
}

static ts_status list_names(const ts_column_names *names, ts_error *error)
{
    for (int i = 0; i < names->count; i++)
        ts_error_append(error, "%s%.*s", i == 0 ? "; its columns are " : ", ", TS_SHOW_FIELD(ts_column_name(names, i)));
    return TS_FAILED;
}

/* Leaves TS_NO_COLUMN if no column has the name. */
static ts_status find_name(const ts_column_names *names, ts_field name, int *column, ts_error *error)
{
    *column = TS_NO_COLUMN;
    for (int i = 0; i < names->count; i++) {
        if (!ts_column_names_match(ts_column_name(names, i), name))
            continue;
        if (*column != TS_NO_COLUMN)
            return ts_fail(error, "columns %d and %d are both named '%.*s'; give the number of one", *column + 1, i + 1,
                           TS_SHOW_FIELD(name));
        *column = i;
    }
    return TS_OK;
}

/* Finds the column that a user gave by its name, or by its number from 1. */
static ts_status find_given(const ts_log_format *format, ts_field given, int *column, ts_error *error)
{
    if (ts_field_is_digits(given)) {
        const int64_t number = ts_strtoll(given.at, NULL);
        if (number < 1 || number > format->width)
            return ts_fail(error, "has no column %.*s; its columns are 1..%d", TS_SHOW_FIELD(given), format->width);
        *column = (int)number - 1;
        return TS_OK;
    }
    if (format->names.count == 0)
        return ts_fail(error, "has no header that names a column '%.*s'; give the column's number, from 1",
                       TS_SHOW_FIELD(given));
    if (find_name(&format->names, given, column, error))
        return TS_FAILED;
    if (*column != TS_NO_COLUMN)
        return TS_OK;
    ts_error_set(error, TS_FAILED, "has no column '%.*s'", TS_SHOW_FIELD(given));
    return list_names(&format->names, error);
}

static ts_status find_role(ts_log_format *format, const ts_log_options *options, ts_role role, ts_error *error)
{
    const char *given = options->column[role];
    int *column = &format->column[role];
    *column = TS_NO_COLUMN;
    if (options->categories_only ? role == TS_USER || role == TS_TIME
                                 : given && role >= TS_CATEGORY && ts_field_is_one_of(ts_field_of(given), "none"))
        return TS_OK;
    if (given)
        return find_given(format, ts_field_of(given), column, error);
    for (const char *const *name = usual_names[role]; *name && *column == TS_NO_COLUMN; name++)
        if (find_name(&format->names, ts_field_of(*name), column, error))
            return TS_FAILED;
    if (*column == TS_NO_COLUMN && options->categories_only)
        *column = role == TS_ITEM ? format->width > 2 && format->names.count > 0 && format->names.start[1] == 0
                                  : format->width - 1;
    if (role < TS_CATEGORY && options->sequences && format->names.count == 0)
        *column = (int)role;
    if (*column != TS_NO_COLUMN || role >= TS_CATEGORY)
        return TS_OK;
    if (format->names.count == 0)
        return ts_fail(
            error, "has no header, so give its %d columns by number, as in %s %d; or %s if a line is a user's items",
            format->width, TS_PARAM(user) " 1 " TS_PARAM(item) " 2 " TS_PARAM(time), (int)ts_max(format->width, 3),
            TS_PARAM(sequences));
    ts_error_set(error, TS_FAILED, "%s must say which column holds the %s",
                 role == TS_USER ? TS_PARAM(user) : TS_PARAM(item), ts_role_name(role));
    return list_names(&format->names, error);
}

static ts_status find_columns(ts_log_format *format, const ts_log_options *options, ts_error *error)
{
    for (ts_role role = 0; role < TS_ROLES; role++) {
        if (find_role(format, options, role, error))
            return TS_FAILED;
        format->needed = (int)ts_max(format->needed, format->column[role] + 1);
    }
    for (int i = 0; i < options->filter_count; i++) {
        ts_where where;
        if (ts_where_parse(&where, options->filters[i], error) ||
            find_given(format, where.column, &format->filter_column[i], error))
            return error->status;
        format->needed = (int)ts_max(format->needed, format->filter_column[i] + 1);
    }
    const ts_role other = options->categories_only ? TS_CATEGORY : TS_USER;
    if (format->column[TS_ITEM] == format->column[other])
        return ts_fail(error, "column %d cannot be both the item and the %s", format->column[other] + 1,
                       ts_role_name(other));
    return TS_OK;
}

/* Settles how many fields a row has, and how it holds its items. */
static ts_status measure_rows(const survey *of, ts_error *error)
{
    ts_log_format *format = of->format;
    const int item = format->column[TS_ITEM];
    int rows = 0, uneven = 0, fullest = 0, fewest = format->width, next_fewest = format->width;
    bool marks = false;
    ts_record record;
    for (ts_log_sample rest = of->rows; rows < TS_CENSUS_VALUES && ts_log_sample_next(&rest, format, &record); rows++) {
        const int count = format->dialect.separator == ' ' ? record.filled : record.count;
        uneven +=
            record.filled > 1 && record.filled != format->width && count != format->width - (record.count > count);
        fullest = (int)ts_max(fullest, record.filled);
        next_fewest = (int)ts_clamp(count, fewest, next_fewest);
        fewest = (int)ts_min(fewest, count);
        marks |= item < record.count && ts_field_has(record.field[item], ",;|");
    }
    const bool item_is_last = format->needed == item + 1 && !format->json;
    if (of->options->sequences) {
        const bool fields = item_is_last && fullest > item + 1 && format->names.count <= item + 1;
        format->items = fields ? TS_ITEM_FIELDS : TS_ITEM_LIST;
        format->blanks_in_lists = !marks;
    } else if (item_is_last && !format->header_line && !of->options->column[TS_TIME] && 10 * uneven >= rows &&
               uneven > of->options->skip_bad_lines) {
        return ts_fail(
            error, "its lines differ in length; give %s if each holds a user's items, or %s none if each is one event",
            TS_PARAM(sequences), TS_PARAM(time));
    }
    /* Some programs leave out the empty fields at the end of a row, so a short row is damaged only if it is alone. */
    if (format->items != TS_ITEM_FIELDS)
        format->needed = (int)ts_max(format->needed, ts_min(fullest, next_fewest));
    return TS_OK;
}

typedef struct {
    ts_id_census ids;
    ts_time_census times;
} census;

static void count_value(const survey *of, ts_role role, ts_field value, census *counts)
{
    if (ts_field_is_missing(value, &of->missing))
        return;
    if (role == TS_TIME)
        ts_time_census_add(&counts->times, value);
    else
        ts_id_census_add(&counts->ids, value);
}

static census take_census(const survey *of, ts_role role, int column)
{
    const ts_log_format *format = of->format;
    census counts = {0};
    ts_record record;
    for (ts_log_sample rest = of->rows;
         counts.ids.values + counts.times.values < TS_CENSUS_VALUES && ts_log_sample_next(&rest, format, &record);) {
        const int end = role == TS_ITEM && format->items == TS_ITEM_FIELDS ? TS_MAX_FIELDS : column + 1;
        for (int i = column; i < ts_min(end, record.filled); i++) {
            ts_field field = record.field[i];
            if (!ts_log_holds_list(format, role, field))
                count_value(of, role, field, &counts);
            else
                for (ts_field value; ts_list_next(&field, ts_log_blanks_separate(format, role), &value);)
                    count_value(of, role, value, &counts);
        }
    }
    return counts;
}

static ts_status choose_id_kind(const survey *of, ts_role role, ts_error *error)
{
    ts_id_kind *kind = &of->format->schema.kind[role];
    if (*kind != TS_IDS_UNDECIDED || of->format->column[role] == TS_NO_COLUMN)
        return TS_OK;
    const ts_id_census ids = take_census(of, role, of->format->column[role]).ids;
    *kind = ts_id_census_is_text(&ids) ? TS_IDS_TEXT : TS_IDS_NUMBERS;
    const int rivals = *kind == TS_IDS_TEXT ? ids.values - ids.numbers : ids.values;
    if (ids.lists == 0 || 2 * ids.lists < rivals || role == TS_CATEGORY || (role == TS_USER && !of->options->sequences))
        return TS_OK;
    return ts_fail(error,
                   "column %d has several values in a field; give %s, or " TS_PARAM(text) " %s if each field is one %s",
                   of->format->column[role] + 1,
                   of->options->sequences ? TS_PARAM(separator) : TS_PARAM(sequences) " if they are a user's items",
                   ts_role_name(role), ts_role_name(role));
}

static ts_status choose_time_form(const survey *of, ts_error *error)
{
    ts_log_format *format = of->format;
    const int time = format->column[TS_TIME];
    if (format->schema.files > 0 && (time != TS_NO_COLUMN) != format->schema.has[TS_TIME])
        return ts_fail(error, "has %s time column, unlike the logs before it", time != TS_NO_COLUMN ? "a" : "no");
    const ts_time_census times = time == TS_NO_COLUMN ? (ts_time_census){0} : take_census(of, TS_TIME, time).times;
    int date = TS_NO_COLUMN;
    if (!of->options->column[TS_TIME] && find_name(&format->names, ts_field_of("date"), &date, error))
        return TS_FAILED;
    /* Times of day would put the events of different days in the wrong order. */
    if (date != TS_NO_COLUMN && date != time && 2 * times.clocks > times.values)
        return ts_fail(
            error,
            "has dates in column %d and times of day in column %d; join them, or choose one with " TS_PARAM(time),
            date + 1, time + 1);
    if (ts_time_form_choose(&format->time, &times, of->options->time_unit, of->options->time_format, error))
        return error->status;
    if (format->schema.files == 0)
        format->schema.tick = ts_time_tick(&format->time);
    if (format->time.unit > format->schema.tick)
        return ts_fail(error, "has times in nanoseconds, so it must be the first log");
    return TS_OK;
}

ts_status ts_log_choose_columns(ts_log_format *format, ts_log_sample rows, const ts_log_options *options,
                                ts_error *error)
{
    survey of = {.format = format, .options = options, .rows = rows};
    ts_missing_init(&of.missing, options->missing);
    if (find_columns(format, options, error) || measure_rows(&of, error))
        return error->status;
    for (ts_role role = 0; role < TS_TIME; role++)
        if (choose_id_kind(&of, role, error))
            return TS_FAILED;
    if (!options->categories_only && choose_time_form(&of, error))
        return error->status;
    for (ts_role role = 0; role < TS_ROLES; role++)
        format->schema.has[role] |= format->column[role] != TS_NO_COLUMN;
    format->schema.files++;
    return TS_OK;
}
