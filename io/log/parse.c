/* Plain digits take the short way; every other spelling is out of line. */
#include "io/log/parse.h"

#include "core/text/id_column.h"

static ts_status read_bound(const ts_log_parser *parser, ts_where *filter, int column, ts_error *error)
{
    const ts_log_format *format = parser->format;
    if (column != format->column[TS_TIME])
        return ts_where_read_bound(filter, error);
    ts_decimal date;
    ts_status status = TS_OK;
    if (filter->ordered)
        status = ts_time_read_bound(&format->time, filter->values, format->schema.tick, &filter->bound.whole, error);
    else if (format->time.undated && !ts_field_is_number(filter->values) && ts_field_date(filter->values, &date))
        status = ts_time_refuse_undated(error);
    if (status == TS_OK)
        return TS_OK;
    error->status = format->time.undated ? TS_FAILED : TS_INVALID;
    return ts_error_at(error, TS_PARAM(where) " %s", filter->column.at);
}

ts_status ts_log_parser_init(ts_log_parser *parser, const ts_log_format *format, const ts_log_options *options,
                             const ts_log_ids *items, ts_error *error)
{
    const bool text_items = format->schema.kind[TS_ITEM] == TS_IDS_TEXT;
    *parser = (ts_log_parser){.format = format, .options = options};
    parser->known_items = (options->categories_only ? text_items : items->closed != NULL) ? items : NULL;
    ts_missing_init(&parser->missing, options->missing);
    for (ts_role role = 0; role < TS_TIME; role++)
        parser->lists_names[role] = format->schema.kind[role] == TS_IDS_TEXT && format->column[role] != TS_NO_COLUMN &&
                                    (role != TS_ITEM || !parser->known_items);
    for (int i = 0; i < options->filter_count; i++)
        if (ts_where_parse(&parser->filter[i], options->filters[i], error) ||
            read_bound(parser, &parser->filter[i], format->filter_column[i], error))
            return error->status;
    return TS_OK;
}

/* The fields of one event, and what they are read as. A text id's number is 0 until it is listed. */
typedef struct {
    ts_field field[TS_ROLES];
    int64_t number[TS_ROLES];
    bool wanted;
    bool plain_time; /* a whole number of the file's unit */
} event;

static ts_status refuse_missing(ts_role role, ts_field field, ts_error *error)
{
    if (field.length == 0)
        return ts_fail(error, "the %s is empty", ts_role_name(role));
    return ts_fail(error, "the %s is '%.*s', which means no value unless " TS_PARAM(missing) " lists other words",
                   ts_role_name(role), TS_SHOW_FIELD(field));
}

static inline ts_status read_time(const ts_log_parser *parser, ts_field field, int64_t *ticks, bool *plain,
                                  ts_error *error)
{
    const ts_time_form *form = &parser->format->time;
    const ts_time_unit tick = parser->format->schema.tick;
    int64_t number;
    if (ts_field_is_missing(field, &parser->missing))
        return refuse_missing(TS_TIME, field, error);
    *plain = !(*form->format | form->days | form->dates) && ts_field_digits(field, &number) &&
             ts_time_unit_of(number) == form->unit && ts_time_ticks((ts_decimal){number, 0}, form->unit, tick, ticks);
    return *plain ? TS_OK : ts_time_read(form, field, tick, ticks, error);
}

/* Whether a field is at most 32 bytes of ASCII without a NUL, as nearly every text id is. */
static inline bool is_plain_name(ts_field field)
{
    uint64_t wrong = field.length > 32 || field.quoting >= TS_UNCLOSED;
    for (int at = 0; at < field.length && !wrong; at += 8) {
        uint64_t word;
        memcpy(&word, field.at + at, sizeof word);
        wrong = ((word | (word - 0x0101010101010101U)) & 0x8080808080808080U) << 8 * ts_max(at + 8 - field.length, 0);
    }
    return !wrong;
}

/* Reads an id that is a number, and only checks one that is text. */
static inline ts_status read_id(const ts_log_parser *parser, ts_role role, ts_field field, int64_t *id, ts_error *error)
{
    if (ts_field_is_missing(field, &parser->missing))
        return role == TS_CATEGORY ? TS_OK : refuse_missing(role, field, error);
    if (parser->format->schema.kind[role] == TS_IDS_NUMBERS)
        return ts_field_digits(field, id) && field.at[0] != '0' ? TS_OK
                                                                : ts_id_read(field, ts_role_name(role), id, error);
    *id = 0;
    return is_plain_name(field) ? TS_OK : ts_name_check(field, ts_role_name(role), error);
}

static ts_status look_up_item(const ts_log_parser *parser, event *row, ts_error *error)
{
    const ts_log_ids *items = parser->known_items;
    const ts_field field = row->field[TS_ITEM];
    int64_t *id = &row->number[TS_ITEM];
    if (items->kind == TS_IDS_TEXT)
        *id = ts_string_dict_find(&items->names, field.at, field.length);
    row->wanted = items->kind == TS_IDS_TEXT ? *id >= 0 : ts_id_map_find(&items->numbers, *id) >= 0;
    if (row->wanted || parser->options->categories_only)
        return TS_OK;
    return ts_fail(error, "the item '%.*s' is not among those of %s", TS_SHOW_FIELD(field), items->closed);
}

TS_SPECIALISED ts_status read_event(const ts_log_parser *parser, event *row, ts_error *error)
{
    const int *column = parser->format->column;
    row->number[TS_USER] = row->number[TS_TIME] = 0;
    row->number[TS_CATEGORY] = TS_NO_CATEGORY;
    row->wanted = row->plain_time = true;
#pragma GCC unroll 3
    for (ts_role role = 0; role < TS_TIME; role++)
        if (column[role] != TS_NO_COLUMN && read_id(parser, role, row->field[role], &row->number[role], error))
            return TS_FAILED;
    if (column[TS_TIME] != TS_NO_COLUMN &&
        read_time(parser, row->field[TS_TIME], &row->number[TS_TIME], &row->plain_time, error))
        return TS_FAILED;
    return parser->known_items ? look_up_item(parser, row, error) : TS_OK;
}

/* Lists a text id, unless it repeats the last as in a log grouped by user, and returns its place in the list. */
static inline int64_t list_name(ts_buffer *names, ts_field field)
{
    ts_dict_entry *list = names->data;
    const int64_t count = names->size / (int64_t)sizeof *list;
    if (count > 0 && list[count - 1].length == field.length &&
        memcmp(list[count - 1].text, field.at, (size_t)field.length) == 0)
        return count - 1;
    list[count] = (ts_dict_entry){.text = field.at, .length = field.length};
    names->size += (int64_t)sizeof *list;
    return count;
}

TS_SPECIALISED void add_event(const ts_log_parser *parser, event *row, ts_log_block *block)
{
    if (!row->wanted) {
        block->filtered++;
        return;
    }
#pragma GCC unroll 3
    for (ts_role role = 0; role < TS_TIME; role++)
        if (parser->lists_names[role] && row->number[role] != TS_NO_CATEGORY)
            row->number[role] = list_name(&block->names[role], row->field[role]);
    if (!row->plain_time)
        block->unit = ts_time_unit_holding(row->number[TS_TIME], parser->format->schema.tick, block->unit);
    ((ts_pair *)block->rows.user_times.data)[block->rows.count] = (ts_pair){row->number[TS_USER], row->number[TS_TIME]};
    ((ts_pair *)block->rows.items.data)[block->rows.count++] =
        (ts_pair){row->number[TS_ITEM], row->number[TS_CATEGORY]};
}

/* Takes out doubled quotes and escapes where they lie, in the block's own text. */
static ts_field unquoted(ts_field field)
{
    if (field.quoting != TS_QUOTED && field.quoting != TS_ESCAPED)
        return field;
    return (ts_field){field.at, ts_field_copy(field, (char *)field.at), TS_BARE};
}

/* Unquotes the first `count` fields, as far as they are used. */
static void unquote_used(const ts_log_parser *parser, ts_record *record, int count)
{
    const ts_log_format *format = parser->format;
    for (int i = 0; i < TS_ROLES + parser->options->filter_count; i++) {
        const int column = i < TS_ROLES ? format->column[i] : format->filter_column[i - TS_ROLES];
        if (column != TS_NO_COLUMN && column < count)
            record->field[column] = unquoted(record->field[column]);
    }
}

TS_SPECIALISED void pick_fields(const ts_log_format *format, const ts_record *record, event *row)
{
#pragma GCC unroll 4
    for (ts_role role = 0; role < TS_ROLES; role++)
        row->field[role] = record->field[ts_max(format->column[role], 0)];
}

static ts_status apply_filters(const ts_log_parser *parser, const ts_record *record, bool *passes, ts_error *error)
{
    for (int i = 0; i < parser->options->filter_count && *passes; i++) {
        const ts_where *filter = &parser->filter[i];
        const int column = parser->format->filter_column[i];
        ts_decimal time = {0};
        bool plain;
        if (filter->ordered && column == parser->format->column[TS_TIME]) {
            if (read_time(parser, record->field[column], &time.whole, &plain, error))
                return TS_FAILED;
            *passes = ts_where_accepts(filter, ts_decimal_compare(time, filter->bound));
        } else if (ts_where_test(filter, record->field[column], &parser->missing, passes, error)) {
            return TS_FAILED;
        }
    }
    return TS_OK;
}

/* Adds an event for each item of a field. `lists` has what is left of any lists of their times and categories. */
static ts_status add_items(const ts_log_parser *parser, event *row, ts_field lists[TS_ROLES], ts_log_block *block,
                           ts_error *error)
{
    const ts_log_format *format = parser->format;
    ts_field items = lists[TS_ITEM];
    const bool list = ts_log_holds_list(format, TS_ITEM, items);
    if (items.quoting == TS_UNCLOSED || (items.quoting == TS_NESTED && ts_field_has(items, "{")))
        return ts_name_check(items, "list of items", error);
    for (ts_field item = items;
         list ? ts_list_next(&items, ts_log_blanks_separate(format, TS_ITEM), &item) : items.length > 0;) {
        items.length = list ? items.length : 0;
        row->field[TS_ITEM] = unquoted(item);
        for (ts_role role = TS_CATEGORY; role < TS_ROLES; role++) {
            if (lists[role].at && !ts_list_next(&lists[role], false, &row->field[role]))
                return ts_fail(error, "has more items than its %s list has values", ts_role_name(role));
            row->field[role] = unquoted(row->field[role]);
        }
        if (read_event(parser, row, error))
            return TS_FAILED;
        add_event(parser, row, block);
    }
    return TS_OK;
}

/* The items may be more than a record keeps, so they are taken with a cursor, from the line's first item on. */
static ts_status add_sequence(const ts_log_parser *parser, const ts_record *record, ts_cursor *rest,
                              ts_log_block *block, ts_error *error)
{
    const ts_log_format *format = parser->format;
    event row;
    ts_field lists[TS_ROLES] = {0};
    pick_fields(format, record, &row);
    for (ts_role role = TS_ITEM; role < TS_ROLES; role++)
        if (role == TS_ITEM ||
            (format->column[role] != TS_NO_COLUMN && ts_log_holds_list(format, role, row.field[role])))
            lists[role] = row.field[role];
    if (!rest && add_items(parser, &row, lists, block, error))
        return TS_FAILED;
    for (int column = format->column[TS_ITEM]; rest && column < record->filled; column++) {
        ts_field_next(rest, format->dialect, &lists[TS_ITEM]);
        lists[TS_ITEM] = unquoted(lists[TS_ITEM]);
        if (lists[TS_ITEM].length == 0)
            return refuse_missing(TS_ITEM, lists[TS_ITEM], error);
        if (add_items(parser, &row, lists, block, error))
            return TS_FAILED;
    }
    for (ts_role role = TS_CATEGORY; role < TS_ROLES; role++)
        if (lists[role].at && ts_list_next(&lists[role], false, &row.field[role]))
            return ts_fail(error, "has fewer items than its %s list has values", ts_role_name(role));
    return TS_OK;
}

static ts_status refuse_width(const ts_log_format *format, const ts_record *record, ts_error *error)
{
    if (format->json)
        return ts_fail(error, "is not one JSON object, with each key once");
    const bool longer = record->filled > format->width && format->column[TS_ITEM] == format->width - 1;
    return ts_fail(error, "has %d field%s, but the file has %d columns%s", record->count, record->count == 1 ? "" : "s",
                   format->width,
                   longer && !format->items ? "; " TS_PARAM(sequences) " reads a user's items from a line" : "");
}

/* Whether each line of a record that spans several is also a good row by itself, as when two quotes are stray. */
static bool joins_rows(const ts_log_parser *parser, const char *at, const char *end)
{
    const ts_log_format *format = parser->format;
    ts_record record;
    ts_error ignored;
    event row;
    while (at < end) {
        at = ts_record_split(&record, at, ts_past_line_end(ts_line_end(at), end), format->dialect);
        if (record.filled == 0)
            continue;
        if (record.count != format->width)
            return false;
        for (int i = 0; i < record.count; i++)
            record.field[i].quoting = TS_BARE;
        pick_fields(format, &record, &row);
        if (read_event(parser, &row, &ignored))
            return false;
    }
    return true;
}

/* A bad sequence leaves none of its events. */
static ts_status read_sequence(const ts_log_parser *parser, ts_record *record, ts_cursor rest, ts_log_block *block,
                               ts_error *error)
{
    const ts_log_format *format = parser->format;
    const int item = format->column[TS_ITEM];
    const bool fields = format->items == TS_ITEM_FIELDS ||
                        (!format->json && item == format->width - 1 && record->filled > format->width);
    if (record->count < format->needed - (format->needed == item + 1) || (!fields && record->filled > format->width))
        return refuse_width(format, record, error);
    if (record->count == item)
        record->field[item] = ts_field_of("");
    ts_field passed;
    for (int column = 0; fields && column < item; column++)
        ts_field_next(&rest, format->dialect, &passed);
    unquote_used(parser, record, fields ? item : record->count);
    const int64_t rows = block->rows.count;
    const ts_time_unit unit = block->unit;
    int64_t names[TS_TIME];
    for (ts_role role = 0; role < TS_TIME; role++)
        names[role] = block->names[role].size;
    bool passes = true;
    if (!apply_filters(parser, record, &passes, error) &&
        !(passes && add_sequence(parser, record, fields ? &rest : NULL, block, error))) {
        block->filtered += block->rows.count == rows;
        return TS_OK;
    }
    block->rows.count = rows;
    block->unit = unit;
    for (ts_role role = 0; role < TS_TIME; role++)
        block->names[role].size = names[role];
    return TS_FAILED;
}

/* Fails if the record, which lies from `at` to `next`, is a bad line. */
__attribute__((noinline)) static ts_status read_record(const ts_log_parser *parser, ts_record *record, const char *at,
                                                       const char *next, ts_log_block *block, ts_error *error)
{
    const ts_log_format *format = parser->format;
    if (record->lines > 1 && format->dialect.quotes == TS_AUTO && joins_rows(parser, at, next))
        return ts_fail(error, "a quote joins %d lines that are each a whole row; give %s no if it is stray, or %s yes",
                       record->lines, TS_PARAM(quotes), TS_PARAM(quotes));
    if (format->items != TS_ONE_ITEM)
        return read_sequence(parser, record, (ts_cursor){.at = ts_skip_mark(at), .end = next}, block, error);
    if (record->count < format->needed || record->filled > format->width)
        return refuse_width(format, record, error);
    if (record->quoted)
        unquote_used(parser, record, record->count);
    event row;
    row.wanted = true;
    if (parser->options->filter_count > 0 && apply_filters(parser, record, &row.wanted, error))
        return TS_FAILED;
    pick_fields(format, record, &row);
    if (row.wanted && read_event(parser, &row, error))
        return TS_FAILED;
    add_event(parser, &row, block);
    return TS_OK;
}

/* Files that were joined end to end repeat their header. */
static inline bool repeats_header(const ts_log_format *format, const ts_record *record)
{
    if (!format->header_line || record->count != format->names.count)
        return false;
    for (int i = 0; i < record->count; i++) {
        const ts_field name = ts_column_name(&format->names, i);
        if (record->field[i].length != name.length || memcmp(record->field[i].at, name.at, (size_t)name.length) != 0)
            return false;
    }
    return true;
}

/* What reading a plain row needs, in locals that the rows' stores cannot alias. */
typedef struct {
    bool applies;
    int column[TS_ROLES];
    bool text[TS_TIME];
    ts_time_unit unit, tick;
} plain_reader;

static plain_reader plain_reader_of(const ts_log_parser *parser)
{
    const ts_log_format *format = parser->format;
    plain_reader reader = {.unit = format->time.unit, .tick = format->schema.tick};
    reader.applies = format->items == TS_ONE_ITEM && parser->options->filter_count == 0 && !parser->known_items &&
                     !*format->time.format && !format->time.days && !format->time.dates;
    for (int digit = '0'; digit <= '9'; digit++)
        reader.applies &= !parser->missing.starts[digit];
    memcpy(reader.column, format->column, sizeof reader.column);
    memcpy(reader.text, parser->lists_names, sizeof reader.text);
    return reader;
}

/* Adds a row of nothing but digits and plain names as read_record would, or returns false. */
TS_SPECIALISED bool add_plain_row(const plain_reader *reader, const ts_missing *missing, const ts_record *record,
                                  ts_log_block *block)
{
    int64_t number[TS_ROLES] = {[TS_CATEGORY] = TS_NO_CATEGORY};
#pragma GCC unroll 4
    for (ts_role role = 0; role < TS_ROLES; role++) {
        if (reader->column[role] == TS_NO_COLUMN)
            continue;
        const ts_field *field = &record->field[reader->column[role]];
        if (role < TS_TIME && reader->text[role] ? ts_field_is_missing(*field, missing) || !is_plain_name(*field)
                                                 : !ts_field_digits(*field, &number[role]) || *field->at == '0')
            return false;
    }
    if (ts_time_unit_of(number[TS_TIME]) != reader->unit ||
        !ts_time_ticks((ts_decimal){number[TS_TIME], 0}, reader->unit, reader->tick, &number[TS_TIME]))
        return false;
#pragma GCC unroll 3
    for (ts_role role = 0; role < TS_TIME; role++)
        if (reader->text[role])
            number[role] = list_name(&block->names[role], record->field[reader->column[role]]);
    const int64_t row = block->rows.count++;
    ((ts_pair *)block->rows.user_times.data)[row] = (ts_pair){number[TS_USER], number[TS_TIME]};
    ((ts_pair *)block->rows.items.data)[row] = (ts_pair){number[TS_ITEM], number[TS_CATEGORY]};
    return true;
}

static void parse_records(const ts_log_parser *parser, ts_log_block *block)
{
    const char *end = (const char *)block->text.data + block->text.size;
    ts_record record;
    ts_error later;
    const plain_reader plain = plain_reader_of(parser);
    const int width = parser->format->width;
    for (const char *at = block->text.data, *next; at < end; at = next, block->lines += record.lines) {
        next = ts_log_split(parser->format, &record, at, end);
        if (record.filled == 0 || ts_log_is_comment(at, &record) || repeats_header(parser->format, &record) ||
            (plain.applies && record.count == width && !record.quoted &&
             add_plain_row(&plain, &parser->missing, &record, block)) ||
            read_record(parser, &record, at, next, block, block->bad == 0 ? &block->cause : &later) == TS_OK)
            continue;
        block->first_bad = block->bad == 0 ? block->lines : block->first_bad;
        block->bad += record.lines;
        if (!parser->options->skip_bad_lines)
            return;
    }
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

static ts_status reserve_rows(const ts_log_parser *parser, ts_log_block *block, ts_error *error)
{
    const int64_t most =
        parser->format->items == TS_ONE_ITEM ? count_line_ends(&block->text) : block->text.size / 2 + 1;
    block->rows.user_times.size = block->rows.items.size = 0;
    for (ts_role role = 0; role < TS_TIME; role++) {
        if (parser->lists_names[role] && ts_buffer_resize(&block->names[role], most, sizeof(ts_dict_entry), error))
            return TS_FAILED;
        block->names[role].size = 0;
    }
    if (ts_buffer_resize(&block->rows.user_times, most, sizeof(ts_pair), error))
        return TS_FAILED;
    return ts_buffer_resize(&block->rows.items, most, sizeof(ts_pair), error);
}

ts_status ts_log_parse(const ts_log_parser *parser, ts_log_block *block, ts_error *error)
{
    block->rows.count = block->lines = block->filtered = block->bad = 0;
    block->unit = parser->format->time.unit;
    if (reserve_rows(parser, block, error))
        return TS_FAILED;
    parse_records(parser, block);
    return TS_OK;
}

static ts_status enter_names(ts_string_dict *names, ts_log_block *block, ts_role role, ts_error *error)
{
    ts_dict_entry *list = block->names[role].data;
    if (ts_string_dict_enter(names, list, block->names[role].size / (int64_t)sizeof *list, &block->scratch, error))
        return TS_FAILED;
    ts_pair *pairs = role == TS_USER ? block->rows.user_times.data : block->rows.items.data;
    for (int64_t i = 0; i < block->rows.count; i++) {
        int64_t *id = role == TS_CATEGORY ? &pairs[i].value : &pairs[i].key;
        *id = *id == TS_NO_CATEGORY ? *id : list[*id].code;
    }
    return TS_OK;
}

ts_status ts_log_enter_names(const ts_log_parser *parser, ts_log_block *block, ts_log_ids ids[TS_TIME], ts_error *error)
{
    for (ts_role role = 0; role < TS_TIME; role++)
        if (parser->lists_names[role] && enter_names(&ids[role].names, block, role, error))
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
