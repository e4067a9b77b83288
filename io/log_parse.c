/* Turning a block of records into rows. Plain digits take the short way; every other spelling is out of line. */
#include "io/log_columns.h"

/* The last text id of a role, which in a log grouped by user is often the next one too. */
typedef struct {
    ts_field field;
    int64_t code;
} last_name;

/* A row whose ids are checked. Text ids are entered only once the whole row is known to be good and wanted. */
typedef struct {
    int64_t number[TS_ROLES];
    bool wanted;
} parsed_row;

ts_status ts_log_parse_time(const ts_log_columns *columns, ts_field field, int64_t *ticks, ts_error *error)
{
    const char *format = columns->options->time_format;
    ts_time_unit unit = TS_SECONDS;
    ts_decimal time;
    if (field.length == 0)
        return ts_fail(error, "the time is empty");
    if (format) {
        if (!ts_field_formatted_date(field, format, &time))
            return ts_fail(error, "the time '%.*s' does not fit the format '%s'", TS_SHOW_FIELD(field), format);
    } else if (ts_field_decimal(field, &time)) {
        unit = columns->unit;
        if (columns->options->time_unit < 0 && ts_time_unit_of(time.whole) > unit)
            return ts_fail(error, "the time %.*s is too large for the unit of the first rows (%s); give --time-unit",
                           TS_SHOW_FIELD(field), ts_time_unit_name(unit));
    } else if (!ts_field_date(field, &time)) {
        return ts_fail(error,
                       "the time '%.*s' is neither a plain number nor an ISO 8601 date; other dates need "
                       "--time-format, such as '%%d/%%m/%%Y %%H:%%M'",
                       TS_SHOW_FIELD(field));
    }
    if (!ts_time_ticks(time, unit, columns->tick, ticks))
        return ts_fail(error, "the time '%.*s' is too far from 1970", TS_SHOW_FIELD(field));
    return TS_OK;
}

static inline ts_status read_time(const ts_log_columns *columns, ts_field field, int64_t *ticks, bool *plain,
                                  ts_error *error)
{
    int64_t number;
    *plain = !columns->options->time_format && ts_field_digits(field, &number) &&
             ts_time_unit_of(number) <= columns->unit &&
             ts_time_ticks((ts_decimal){number, 0}, columns->unit, columns->tick, ticks);
    return *plain ? TS_OK : ts_log_parse_time(columns, field, ticks, error);
}

static ts_status read_unusual_id(const ts_log_ids *ids, ts_role role, ts_field field, int64_t *id, ts_error *error)
{
    const char *name = ts_role_name(role);
    *id = TS_NO_CATEGORY;
    if (field.length == 0)
        return role == TS_CATEGORY ? TS_OK : ts_fail(error, "the %s is empty", name);
    if (field.quoting == TS_UNCLOSED)
        return ts_fail(error, "the %s %.*s has a quote that does not close at its end", name, TS_SHOW_FIELD(field));
    if (ids->kind == TS_IDS_NUMBERS)
        return ts_field_id(field, id)
                   ? TS_OK
                   : ts_fail(error, "the %s '%.*s' is not a plain whole number; if these ids are text, give --text %s",
                             name, TS_SHOW_FIELD(field), name);
    if (field.length > TS_LONGEST_NAME)
        return ts_fail(error, "the %s is longer than the limit of %d bytes", name, TS_LONGEST_NAME);
    if (memchr(field.at, '\0', (size_t)field.length))
        return ts_fail(error, "the %s holds a NUL byte", name);
    return TS_OK;
}

/* Reads an id that is a number, and only checks one that is text. */
static inline ts_status read_id(const ts_log_ids *ids, ts_role role, ts_field field, int64_t *id, ts_error *error)
{
    if (ids->kind == TS_IDS_NUMBERS && ts_field_digits(field, id) && field.at[0] != '0')
        return TS_OK;
    return read_unusual_id(ids, role, field, id, error);
}

static bool is_among(ts_field field, const char *values)
{
    ts_decimal number;
    const bool numeric = ts_field_decimal(field, &number);
    for (const char *at = values;; at++) {
        at += strspn(at, " ");
        ts_field value = {at, (int)strcspn(at, ","), TS_BARE};
        ts_decimal wanted;
        at += value.length;
        while (value.length > 0 && value.at[value.length - 1] == ' ')
            value.length--;
        if (numeric && ts_field_decimal(value, &wanted) ? ts_decimal_compare(number, wanted) == 0
                                                        : ts_field_equals(field, value))
            return true;
        if (!*at)
            return false;
    }
}

static ts_status apply_filter(const ts_log_columns *columns, const ts_filter *filter, ts_field field, bool *passes,
                              ts_error *error)
{
    if (!filter->ordered) {
        *passes = is_among(field, filter->values) == filter->equal;
        return TS_OK;
    }
    ts_decimal number = {0};
    bool plain;
    if (filter->column == columns->column[TS_TIME]) {
        if (read_time(columns, field, &number.whole, &plain, error))
            return TS_FAILED;
    } else if (!ts_field_decimal(field, &number)) {
        return ts_fail(error, "column %d has '%.*s', but --where needs a plain number", filter->column + 1,
                       TS_SHOW_FIELD(field));
    }
    const int order = ts_decimal_compare(number, filter->bound);
    *passes = order < 0 ? filter->less : order > 0 ? filter->greater : filter->equal;
    return TS_OK;
}

/* The field itself, or its copy in `room` without doubled quotes. */
static ts_field unquoted(ts_field field, char room[TS_LONGEST_NAME])
{
    return field.quoting == TS_BARE ? field : (ts_field){room, ts_field_copy(field, room), TS_BARE};
}

static bool is_known(const ts_log_ids *ids, ts_field field, int64_t *id)
{
    if (ids->kind == TS_IDS_NUMBERS)
        return ts_lookup_find(&ids->numbers, *id) >= 0;
    char room[TS_LONGEST_NAME];
    field = unquoted(field, room);
    *id = ts_names_find(&ids->names, field.at, field.length);
    return *id >= 0;
}

static ts_status check_item(const ts_log_columns *columns, ts_field field, parsed_row *row, ts_error *error)
{
    const ts_log_ids *ids = &columns->ids[TS_ITEM];
    if (columns->catalogue)
        row->wanted = ids->kind == TS_IDS_NUMBERS || is_known(ids, field, &row->number[TS_ITEM]);
    else if (!is_known(ids, field, &row->number[TS_ITEM]))
        return ts_fail(error, "the item '%.*s' is not among those of %s", TS_SHOW_FIELD(field), ids->closed);
    return TS_OK;
}

/* Fails if the record is a bad line. */
static inline ts_status read_row(const ts_log_columns *columns, const ts_record *record, parsed_row *row,
                                 ts_time_unit *unit, ts_error *error)
{
    if (record->count < columns->needed || record->filled > columns->file->width)
        return ts_fail(error, "has %d field%s, but the file has %d columns", record->count,
                       record->count == 1 ? "" : "s", columns->file->width);
    *row = (parsed_row){.number[TS_CATEGORY] = TS_NO_CATEGORY, .wanted = true};
    for (int i = 0; i < columns->filter_count && row->wanted; i++)
        if (apply_filter(columns, &columns->filter[i], record->field[columns->filter[i].column], &row->wanted, error))
            return TS_FAILED;
    if (!row->wanted)
        return TS_OK;
#pragma GCC unroll 3
    for (ts_role role = 0; role < TS_TIME; role++)
        if (columns->column[role] != TS_NO_COLUMN &&
            read_id(&columns->ids[role], role, record->field[columns->column[role]], &row->number[role], error))
            return TS_FAILED;
    bool plain = true;
    if (columns->column[TS_TIME] != TS_NO_COLUMN &&
        read_time(columns, record->field[columns->column[TS_TIME]], &row->number[TS_TIME], &plain, error))
        return TS_FAILED;
    if ((columns->catalogue || columns->ids[TS_ITEM].closed) &&
        check_item(columns, record->field[columns->column[TS_ITEM]], row, error))
        return TS_FAILED;
    while (!plain && row->number[TS_TIME] % ts_time_ratio(*unit, columns->tick) != 0)
        ++*unit;
    return TS_OK;
}

static ts_status enter_names(const ts_log_columns *columns, const ts_record *record, last_name *last, parsed_row *row,
                             ts_error *error)
{
    for (ts_role role = 0; role < TS_TIME; role++) {
        ts_log_ids *ids = &columns->ids[role];
        if (ids->kind != TS_IDS_TEXT || columns->column[role] == TS_NO_COLUMN ||
            (role == TS_ITEM && (columns->catalogue || ids->closed)))
            continue;
        const ts_field field = record->field[columns->column[role]];
        if (field.length == 0)
            continue;
        if (field.length != last[role].field.length || field.quoting != last[role].field.quoting ||
            memcmp(field.at, last[role].field.at, (size_t)field.length) != 0) {
            char room[TS_LONGEST_NAME];
            const ts_field name = unquoted(field, room);
            if (ts_names_enter(&ids->names, name.at, name.length, &last[role].code, error))
                return TS_FAILED;
            last[role].field = field;
        }
        row->number[role] = last[role].code;
    }
    return TS_OK;
}

static inline ts_status add_row(ts_log_rows *rows, const parsed_row *row, ts_error *error)
{
    const int64_t room = 2 * rows->count + 1024;
    if (rows->count * (int64_t)sizeof(ts_pair) == rows->items.size &&
        (ts_buffer_resize(&rows->visits, room, sizeof(ts_pair), error) ||
         ts_buffer_resize(&rows->items, room, sizeof(ts_pair), error)))
        return TS_FAILED;
    ((ts_pair *)rows->visits.data)[rows->count] = (ts_pair){row->number[TS_USER], row->number[TS_TIME]};
    ((ts_pair *)rows->items.data)[rows->count++] = (ts_pair){row->number[TS_ITEM], row->number[TS_CATEGORY]};
    return TS_OK;
}

/* Files that were joined end to end repeat their header. */
static bool repeats_header(const ts_delimited *file, const char *at, const char *next)
{
    const ts_field line = file->header_line;
    return next - at == line.length && *at == *line.at && memcmp(at, line.at, (size_t)line.length) == 0;
}

ts_status ts_log_parse(const ts_log_columns *columns, ts_log_block *block, ts_error *error)
{
    const char *end = (const char *)block->text.data + block->text.size;
    bool names = false;
    for (ts_role role = 0; role < TS_TIME; role++)
        names |= columns->ids[role].kind == TS_IDS_TEXT;
    last_name last[TS_TIME] = {0};
    ts_record record;
    ts_error later;
    block->rows.count = block->lines = block->filtered = block->bad = 0;
    block->unit = columns->unit;
    for (const char *at = block->text.data, *next; at < end; at = next, block->lines += record.lines) {
        next = ts_record_split(&record, at, end, columns->file->separator);
        if (record.filled == 0 || repeats_header(columns->file, at, next))
            continue;
        parsed_row row;
        if (read_row(columns, &record, &row, &block->unit, block->bad == 0 ? &block->cause : &later)) {
            if (block->bad++ == 0)
                block->first_bad = block->lines;
            if (!columns->options->skip_bad_lines)
                break;
        } else if (!row.wanted) {
            block->filtered++;
        } else if ((names && enter_names(columns, &record, last, &row, error)) || add_row(&block->rows, &row, error)) {
            return TS_FAILED;
        }
    }
    return TS_OK;
}
