/* Turning a block of records into rows. Plain digits take the short way; every other spelling is out of line. */
#include "io/log/columns.h"

/* A row whose ids are checked. Text ids are entered only once the whole row is known to be good and wanted. */
typedef struct {
    int64_t *number[TS_ROLES]; /* in the place of the block's next row */
    bool wanted;
} parsed_row;

ts_status ts_log_parse_time(const ts_log_columns *columns, ts_field field, int64_t *ticks, ts_error *error)
{
    const char *format = columns->time_format;
    ts_time_unit unit = TS_SECONDS;
    ts_decimal time;
    if (field.length == 0)
        return ts_fail(error, "the time is empty");
    if (format) {
        if (!ts_field_formatted_date(field, format, &time))
            return ts_fail(error, "the time '%.*s' does not fit the format '%s'", TS_SHOW_FIELD(field), format);
    } else if (ts_field_decimal(field, &time)) {
        unit = columns->unit;
        if (columns->options->time_unit < 0 && ts_time_is_dated(time.whole) && ts_time_unit_of(time.whole) != unit)
            return ts_fail(
                error, "the time %.*s is too %s for the unit of the first rows (%s); give " TS_PARAM(time_unit),
                TS_SHOW_FIELD(field), ts_time_unit_of(time.whole) > unit ? "large" : "small", ts_time_unit_name(unit));
    } else if (!ts_field_date(field, &time)) {
        return ts_fail(error,
                       "the time '%.*s' is neither a plain number nor an ISO 8601 date; other dates need " TS_PARAM(
                           time_format) ", such as '%%d/%%m/%%Y %%H:%%M'",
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
    *plain = !columns->time_format && ts_field_digits(field, &number) && ts_time_unit_of(number) == columns->unit &&
             ts_time_ticks((ts_decimal){number, 0}, columns->unit, columns->tick, ticks);
    return *plain ? TS_OK : ts_log_parse_time(columns, field, ticks, error);
}

/* As R, pandas and databases write an absent value. */
static bool is_missing_value(ts_field field)
{
    static const char *const words[] = {"NA", "NaN", "NULL", "None", "\\N"};
    for (int i = 0; i < TS_COUNT(words); i++)
        if (ts_field_equals(field, ts_field_of(words[i])))
            return true;
    return false;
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
        return (role == TS_CATEGORY && is_missing_value(field)) || ts_field_id(field, id)
                   ? TS_OK
                   : ts_fail(
                         error,
                         "the %s '%.*s' is not a plain whole number; if these ids are text, give " TS_PARAM(text) " %s",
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
        if (value.length >= 2 && strchr("'\"", value.at[0]) && value.at[value.length - 1] == value.at[0])
            value = (ts_field){value.at + 1, value.length - 2, TS_BARE};
        if (numeric && ts_field_decimal(value, &wanted) ? ts_decimal_compare(number, wanted) == 0
                                                        : ts_field_equals(field, value))
            return true;
        if (!*at)
            return false;
    }
}

static ts_status apply_filter(const ts_log_columns *columns, const ts_where *filter, ts_field field, bool *passes,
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
        return ts_fail(error, "column %d has '%.*s', but " TS_PARAM(where) " needs a plain number", filter->column + 1,
                       TS_SHOW_FIELD(field));
    }
    const int order = ts_decimal_compare(number, filter->bound);
    *passes = order < 0 ? filter->less : order > 0 ? filter->greater : filter->equal;
    return TS_OK;
}

/* Makes doubled quotes single where they lie, in the block's own text. */
static ts_field unquote(ts_field *field)
{
    if (field->quoting == TS_QUOTED)
        *field = (ts_field){field->at, ts_field_copy(*field, (char *)field->at), TS_BARE};
    return *field;
}

static bool is_known(const ts_log_ids *ids, ts_field field, int64_t *id)
{
    if (ids->kind == TS_IDS_NUMBERS)
        return ts_id_map_find(&ids->numbers, *id) >= 0;
    *id = ts_string_dict_find(&ids->names, field.at, field.length);
    return *id >= 0;
}

static ts_status check_item(const ts_log_columns *columns, ts_field field, parsed_row *row, ts_error *error)
{
    const ts_log_ids *ids = &columns->ids[TS_ITEM];
    if (columns->is_category_file)
        row->wanted = ids->kind == TS_IDS_NUMBERS || is_known(ids, field, row->number[TS_ITEM]);
    else if (!is_known(ids, field, row->number[TS_ITEM]))
        return ts_fail(error, "the item '%.*s' is not among those of %s", TS_SHOW_FIELD(field), ids->closed);
    return TS_OK;
}

/* Fails if the record is a bad line. */
static inline ts_status read_row(const ts_log_columns *columns, ts_record *record, parsed_row *row, ts_time_unit *unit,
                                 ts_error *error)
{
    if (record->count < columns->needed || record->filled > columns->file->width)
        return ts_fail(error, "has %d field%s, but the file has %d columns", record->count,
                       record->count == 1 ? "" : "s", columns->file->width);
    for (int i = 0; i < columns->filter_count && row->wanted; i++)
        if (apply_filter(columns, &columns->filter[i], record->field[columns->filter[i].column], &row->wanted, error))
            return TS_FAILED;
    if (!row->wanted)
        return TS_OK;
#pragma GCC unroll 3
    for (ts_role role = 0; role < TS_TIME; role++)
        if (columns->column[role] != TS_NO_COLUMN &&
            read_id(&columns->ids[role], role, record->field[columns->column[role]], row->number[role], error))
            return TS_FAILED;
    bool plain = true;
    if (columns->column[TS_TIME] != TS_NO_COLUMN &&
        read_time(columns, record->field[columns->column[TS_TIME]], row->number[TS_TIME], &plain, error))
        return TS_FAILED;
    if ((columns->is_category_file || columns->ids[TS_ITEM].closed) &&
        check_item(columns, unquote(&record->field[columns->column[TS_ITEM]]), row, error))
        return TS_FAILED;
    while (!plain && *row->number[TS_TIME] % ts_time_ratio(*unit, columns->tick) != 0)
        ++*unit;
    return TS_OK;
}

static bool has_new_names(const ts_log_columns *columns, ts_role role)
{
    const ts_log_ids *ids = &columns->ids[role];
    return ids->kind == TS_IDS_TEXT && columns->column[role] != TS_NO_COLUMN &&
           (role != TS_ITEM || !(columns->is_category_file || ids->closed));
}

/* Lists a text id, unless it repeats the last as in a log grouped by user, and returns its place in the list. */
static inline int64_t list_name(ts_buffer *names, ts_field field)
{
    if (field.length == 0)
        return TS_NO_CATEGORY;
    ts_dict_entry *list = names->data;
    const int64_t count = names->size / (int64_t)sizeof *list;
    if (count > 0 && list[count - 1].length == field.length &&
        memcmp(list[count - 1].text, field.at, (size_t)field.length) == 0)
        return count - 1;
    list[count] = (ts_dict_entry){.text = field.at, .length = field.length};
    names->size += (int64_t)sizeof *list;
    return count;
}

static ts_status enter_names(const ts_log_columns *columns, ts_log_block *block, ts_role role, ts_error *error)
{
    ts_dict_entry *list = block->names[role].data;
    if (ts_string_dict_enter(&columns->ids[role].names, list, block->names[role].size / (int64_t)sizeof *list,
                             &block->scratch, error))
        return TS_FAILED;
    ts_pair *pairs = role == TS_USER ? block->rows.user_times.data : block->rows.items.data;
    for (int64_t i = 0; i < block->rows.count; i++) {
        int64_t *id = role == TS_CATEGORY ? &pairs[i].value : &pairs[i].key;
        *id = *id == TS_NO_CATEGORY ? *id : list[*id].code;
    }
    return TS_OK;
}

/* At least as many as there are records. */
static int64_t count_line_ends(const ts_buffer *text)
{
    enum { STRIDE = 192 };
    const unsigned char *bytes = text->data;
    int64_t count = STRIDE;
    for (int64_t first = 0; first + STRIDE <= text->size; first += STRIDE) {
        unsigned char some = 0; /* narrow, so that the loop makes good vectors */
        for (int i = 0; i < STRIDE; i++)
            some += (unsigned char)((bytes[first + i] == '\n') | (bytes[first + i] == '\r'));
        count += some;
    }
    return count;
}

static ts_status reserve_rows(const ts_log_columns *columns, ts_log_block *block, ts_error *error)
{
    const int64_t most = count_line_ends(&block->text);
    block->rows.user_times.size = block->rows.items.size = 0;
    for (ts_role role = 0; role < TS_TIME; role++) {
        if (has_new_names(columns, role) && ts_buffer_resize(&block->names[role], most, sizeof(ts_dict_entry), error))
            return TS_FAILED;
        block->names[role].size = 0;
    }
    if (ts_buffer_resize(&block->rows.user_times, most, sizeof(ts_pair), error))
        return TS_FAILED;
    return ts_buffer_resize(&block->rows.items, most, sizeof(ts_pair), error);
}

/* Files that were joined end to end repeat their header. */
static bool repeats_header(const ts_delimited *file, const char *at, const char *next)
{
    const ts_field line = file->header_line;
    return next - at == line.length && *at == *line.at && memcmp(at, line.at, (size_t)line.length) == 0;
}

static void parse_records(const ts_log_columns *columns, ts_log_block *block)
{
    const char *end = (const char *)block->text.data + block->text.size;
    const bool text[TS_TIME] = {has_new_names(columns, TS_USER), has_new_names(columns, TS_ITEM),
                                has_new_names(columns, TS_CATEGORY)};
    ts_pair *user_times = block->rows.user_times.data;
    ts_pair *items = block->rows.items.data;
    ts_record record;
    ts_error later;
    for (const char *at = block->text.data, *next; at < end; at = next, block->lines += record.lines) {
        next = ts_record_split(&record, at, end, columns->file->separator);
        if (record.filled == 0 || repeats_header(columns->file, ts_skip_mark(at), next))
            continue;
        ts_pair *user_time = user_times + block->rows.count;
        ts_pair *item = items + block->rows.count;
        *user_time = (ts_pair){0, 0};
        item->value = TS_NO_CATEGORY;
        parsed_row row = {{&user_time->key, &item->key, &item->value, &user_time->value}, .wanted = true};
        if (read_row(columns, &record, &row, &block->unit, block->bad == 0 ? &block->cause : &later)) {
            if (block->bad++ == 0)
                block->first_bad = block->lines;
            if (!columns->options->skip_bad_lines)
                return;
        } else if (!row.wanted) {
            block->filtered++;
        } else {
#pragma GCC unroll 3
            for (ts_role role = 0; role < TS_TIME; role++)
                if (text[role])
                    *row.number[role] = list_name(&block->names[role], unquote(&record.field[columns->column[role]]));
            block->rows.count++;
        }
    }
}

ts_status ts_log_parse(const ts_log_columns *columns, ts_log_block *block, ts_error *error)
{
    block->rows.count = block->lines = block->filtered = block->bad = 0;
    block->unit = columns->unit;
    if (reserve_rows(columns, block, error))
        return TS_FAILED;
    parse_records(columns, block);
    for (ts_role role = 0; role < TS_TIME; role++)
        if (has_new_names(columns, role) && enter_names(columns, block, role, error))
            return TS_FAILED;
    return TS_OK;
}

void ts_log_block_free(ts_log_block *block)
{
    ts_buffer_free(&block->text);
    ts_log_rows_free(&block->rows);
    for (ts_role role = 0; role < TS_TIME; role++)
        ts_buffer_free(&block->names[role]);
    ts_buffer_free(&block->scratch);
}
