/* `import` of a table in memory. A value means what it would in a log: text goes by the rules of core/text, and a
 * number or a timestamp skips only the parsing. */
#include "core/algo/offsets.h"
#include "core/api/arrow.h"
#include "core/api/events.h"
#include "core/base/parallel.h"
#include "core/text/id_column.h"
#include "core/text/time_column.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

enum { TIME = TS_API_ROLES, COLUMNS, ABSENT = -1, GRAIN = 1 << 13, NAMES_SHOWN = 40 };

static const char *const roles[COLUMNS] = {"user", "item", "category", "time"};

/* Starts zeroed, but for the columns and the options. */
typedef struct {
    const treeslice_columns *options;
    int64_t child[COLUMNS]; /* of a batch, or ABSENT */
    ts_arrow_type type[COLUMNS];
    ts_buffer batches; /* struct ArrowArray */
    ts_buffer starts;  /* int64: each batch's first row, and then the number of rows */
    ts_missing missing;
    ts_time_form form;
    _Atomic unsigned units; /* a bit for each that some time needs */
    ts_api_log log;
} table;

static int64_t batch_count(const table *self)
{
    return self->batches.size / (int64_t)sizeof(struct ArrowArray);
}

/* Goes through rows in order. */
typedef struct {
    const struct ArrowArray *batch;
    const int64_t *start;
} cursor;

static cursor cursor_at(const table *self, int64_t row)
{
    const int64_t batch = ts_offsets_find((ts_offsets){self->starts.data, batch_count(self)}, row);
    return (cursor){(const struct ArrowArray *)self->batches.data + batch, (const int64_t *)self->starts.data + batch};
}

static inline ts_cell cell_at(const table *self, cursor *at, int column, int64_t row, char digits[TS_CELL_DIGITS])
{
    for (; row >= at->start[1]; at->start++)
        at->batch++;
    row -= *at->start;
    if (ts_arrow_is_null(at->batch, row))
        return (ts_cell){TS_CELL_NULL};
    const ts_cell cell =
        ts_arrow_cell(&self->type[column], at->batch->children[self->child[column]], at->batch->offset + row, digits);
    return cell.kind == TS_CELL_TEXT && ts_field_is_missing(cell.text, &self->missing) ? (ts_cell){TS_CELL_NULL} : cell;
}

static ts_field text_of(ts_cell cell, char digits[TS_CELL_DIGITS])
{
    if (cell.kind == TS_CELL_TEXT)
        return cell.text;
    return (ts_field){digits, snprintf(digits, TS_CELL_DIGITS, "%" PRId64, cell.number.whole), TS_BARE};
}

static ts_status choose_id_kind(table *self, int column, ts_error *error)
{
    ts_id_census census = {0};
    cursor at = cursor_at(self, 0);
    for (int64_t row = 0; row < self->log.rows.count && census.values < TS_CENSUS_VALUES; row++) {
        char digits[TS_CELL_DIGITS];
        const ts_cell cell = cell_at(self, &at, column, row, digits);
        if (cell.kind != TS_CELL_NULL)
            ts_id_census_add(&census, text_of(cell, digits));
    }
    const char *said = self->options->text;
    const bool is_text =
        ts_id_census_is_text(&census) || (said && ts_field_is_one_of(ts_field_of(roles[column]), said));
    return is_text ? ts_string_dict_init(&self->log.names[column], error) : TS_OK;
}

static ts_status choose_time_form(table *self, ts_error *error)
{
    ts_time_census census = {0};
    cursor at = cursor_at(self, 0);
    for (int64_t row = 0; row < self->log.rows.count && census.values < TS_CENSUS_VALUES; row++) {
        char digits[TS_CELL_DIGITS];
        const ts_cell cell = cell_at(self, &at, TIME, row, digits);
        if (cell.kind == TS_CELL_INSTANT)
            break;
        if (cell.kind == TS_CELL_TEXT)
            ts_time_census_add(&census, cell.text);
        else if (cell.kind == TS_CELL_NUMBER)
            ts_time_census_add_number(&census, cell.number);
    }
    const char *said = self->options->time_unit;
    const bool days = said && strcmp(said, "days") == 0;
    ts_time_unit unit = TS_SECONDS;
    if (said && !days && ts_api_time_unit(said, &unit, error))
        return ts_error_append(error, ", nor days");
    if (ts_time_form_choose(&self->form, &census,
                            days   ? TS_DAYS
                            : said ? (int)unit
                                   : TS_UNIT_UNSAID,
                            self->options->time_format, error))
        return error->status;
    self->log.tick = ts_time_tick(&self->form);
    return TS_OK;
}

static ts_status refuse_cell(ts_cell cell, int column, ts_error *error)
{
    return ts_fail(error, "the %s is %s", roles[column],
                   cell.kind == TS_CELL_NULL      ? "null or missing"
                   : cell.kind == TS_CELL_INEXACT ? "too large for its type to be exact, or for int64"
                   : cell.kind == TS_CELL_INSTANT ? "a date"
                                                  : "not a whole number");
}

static ts_status read_time(const table *self, ts_cell cell, int64_t *ticks, ts_error *error)
{
    const ts_time_unit tick = self->log.tick;
    if (cell.kind == TS_CELL_NUMBER)
        return ts_time_read_number(&self->form, cell.number, tick, ticks, error);
    if (cell.kind == TS_CELL_TEXT)
        return ts_time_read(&self->form, cell.text, tick, ticks, error);
    if (cell.kind != TS_CELL_INSTANT)
        return refuse_cell(cell, TIME, error);
    return ts_time_ticks(cell.number, TS_SECONDS, tick, ticks) ? TS_OK
                                                               : ts_fail(error, "the time is too far from 1970");
}

/* Where a column's numbers go: every second int64. */
static int64_t *place_of(const table *self, int column, int64_t row)
{
    const bool user_times = column == TS_API_USER || column == TIME;
    ts_pair *pair = (ts_pair *)(user_times ? self->log.rows.user_times.data : self->log.rows.items.data) + row;
    return column == TS_API_USER || column == TS_API_ITEM ? &pair->key : &pair->value;
}

static ts_status in_row(int64_t row, ts_error *error)
{
    return ts_error_at(error, "row %" PRId64, row);
}

static ts_status read_times(table *self, ts_span rows, ts_error *error)
{
    cursor at = cursor_at(self, rows.first);
    ts_time_unit unit = self->form.unit;
    for (int64_t row = rows.first; row < rows.first + rows.count; row++) {
        char digits[TS_CELL_DIGITS];
        int64_t *ticks = place_of(self, TIME, row);
        if (read_time(self, cell_at(self, &at, TIME, row, digits), ticks, error))
            return in_row(row, error);
        unit = ts_time_unit_holding(*ticks, self->log.tick, unit);
    }
    atomic_fetch_or(&self->units, 1U << unit);
    return TS_OK;
}

typedef struct {
    ts_buffer names, digits, dict;
} id_buffers;

static ts_status read_ids(table *self, int column, ts_span rows, id_buffers *own, ts_error *error)
{
    ts_string_dict *dict = &self->log.names[column];
    if (ts_buffer_resize(&own->names, rows.count, sizeof(ts_dict_entry), error) ||
        ts_buffer_resize(&own->digits, rows.count, TS_CELL_DIGITS, error))
        return TS_FAILED;
    ts_dict_entry *names = own->names.data;
    int64_t named = 0;
    cursor at = cursor_at(self, rows.first);
    for (int64_t row = rows.first; row < rows.first + rows.count; row++) {
        char *digits = (char *)own->digits.data + named * TS_CELL_DIGITS;
        const ts_cell cell = cell_at(self, &at, column, row, digits);
        int64_t *id = place_of(self, column, row);
        *id = cell.number.whole;
        ts_status status = TS_OK;
        if (cell.kind == TS_CELL_NULL && column == TS_API_CATEGORY) {
            *id = TS_NO_CATEGORY;
        } else if (cell.kind != TS_CELL_TEXT && (cell.kind != TS_CELL_NUMBER || cell.number.billionths != 0)) {
            status = refuse_cell(cell, column, error);
        } else if (dict->shards) {
            const ts_field name = text_of(cell, digits);
            status = ts_name_check(name, roles[column], error);
            names[named] = (ts_dict_entry){name.at, name.length};
            *id = named++;
        } else if (cell.kind == TS_CELL_TEXT) {
            status = ts_id_read(cell.text, roles[column], id, error);
        }
        if (status)
            return in_row(row, error);
    }
    if (named > 0 && ts_string_dict_enter(dict, names, named, &own->dict, error))
        return TS_FAILED;
    for (int64_t row = rows.first; named > 0 && row < rows.first + rows.count; row++) {
        int64_t *id = place_of(self, column, row);
        *id = *id == TS_NO_CATEGORY ? *id : names[*id].code;
    }
    return TS_OK;
}

static ts_status read_rows(void *context, ts_span rows, void *buffers, ts_error *error)
{
    table *self = context;
    for (int column = 0; column < COLUMNS; column++) {
        if (self->child[column] == ABSENT)
            for (int64_t row = rows.first; row < rows.first + rows.count; row++)
                *place_of(self, column, row) = column == TIME ? 0 : TS_NO_CATEGORY;
        else if (column == TIME ? read_times(self, rows, error) : read_ids(self, column, rows, buffers, error))
            return error->status;
    }
    return TS_OK;
}

static ts_status read_table(table *self, ts_error *error)
{
    ts_api_log *log = &self->log;
    if (log->rows.count == 0)
        return ts_fail(error, "the table has no rows");
    ts_missing_init(&self->missing, self->options->missing);
    log->has_times = self->child[TIME] != ABSENT;
    log->has_categories = self->child[TS_API_CATEGORY] != ABSENT;
    for (int column = 0; column < COLUMNS; column++)
        if (self->child[column] != ABSENT &&
            (column == TIME ? choose_time_form(self, error) : choose_id_kind(self, column, error)))
            return error->status;
    if (ts_buffer_resize(&log->rows.user_times, log->rows.count, sizeof(ts_pair), error) ||
        ts_buffer_resize(&log->rows.items, log->rows.count, sizeof(ts_pair), error) ||
        ts_parallel_try(log->rows.count, GRAIN, read_rows, self, error))
        return error->status;
    log->unit = (ts_time_unit)(ts_bit_length(self->units | 1) - 1);
    return TS_OK;
}

static ts_status add_batch(table *self, const struct ArrowArray *batch, ts_error *error)
{
    const int64_t bounds[2] = {self->log.rows.count, self->log.rows.count + batch->length};
    self->starts.size = batch_count(self) * (int64_t)sizeof *bounds;
    self->log.rows.count = bounds[1];
    return ts_buffer_append(&self->starts, bounds, sizeof bounds, error)
               ? TS_FAILED
               : ts_buffer_append(&self->batches, batch, sizeof *batch, error);
}

/* Unless the table has `failed` already. Its batches are released first, since sorting takes the most memory. */
static treeslice_status finish(treeslice_events *events, table *self, bool failed, ts_error *cause,
                               treeslice_error *error)
{
    *events = (treeslice_events){0};
    failed = failed || read_table(self, cause);
    for (int64_t i = 0; i < batch_count(self); i++) {
        struct ArrowArray *batch = (struct ArrowArray *)self->batches.data + i;
        if (batch->release)
            batch->release(batch);
    }
    ts_buffer_free(&self->batches);
    ts_buffer_free(&self->starts);
    failed = failed || ts_api_events_build(events, &self->log, cause);
    ts_api_log_free(&self->log);
    if (failed)
        treeslice_events_free(events);
    return ts_api_finish(failed, cause, error);
}

treeslice_status treeslice_events_from_rows(treeslice_events *events, const int64_t *users, const int64_t *items,
                                            const int64_t *times, const int64_t *categories, int64_t count,
                                            const char *time_unit, treeslice_error *error)
{
    const void *buffers[COLUMNS][2] = {{NULL, users}, {NULL, items}, {NULL, categories}, {NULL, times}};
    struct ArrowArray columns[COLUMNS], *children[COLUMNS];
    table self = {.options = &(treeslice_columns){.time_unit = time_unit}};
    for (int column = 0; column < COLUMNS; column++) {
        columns[column] = (struct ArrowArray){count, .n_buffers = 2, .buffers = buffers[column]};
        children[column] = &columns[column];
        self.child[column] = buffers[column][1] ? column : ABSENT;
        self.type[column].values = (ts_arrow_storage){TS_ARROW_SIGNED, sizeof(int64_t)};
    }
    ts_error cause;
    const bool failed = ts_api_check_range("count", count, 0, INT64_MAX, &cause) ||
                        add_batch(&self, &(struct ArrowArray){count, .children = children}, &cause);
    return finish(events, &self, failed, &cause, error);
}

static ts_status find_column(table *self, const struct ArrowSchema *schema, int column, const char *name,
                             ts_error *error)
{
    self->child[column] = ABSENT;
    if (!name)
        return column < TS_API_CATEGORY ? ts_invalid(error, "name the column of the %ss", roles[column]) : TS_OK;
    for (int64_t i = 0; i < schema->n_children; i++) {
        const struct ArrowSchema *child = schema->children[i];
        if (!child->name || strcmp(child->name, name) != 0)
            continue;
        if (self->child[column] != ABSENT)
            return ts_fail(error, "the table has two columns called '%s'", name);
        if (!ts_arrow_type_of(child, &self->type[column]))
            return ts_fail(error, "column '%s' holds neither numbers, text nor timestamps (Arrow's format '%s')", name,
                           child->format);
        self->child[column] = i;
    }
    if (self->child[column] != ABSENT)
        return TS_OK;
    ts_error_set(error, TS_FAILED, "the table has no column '%s' for the %s; it has", name, roles[column]);
    for (int64_t i = 0; i < ts_min(schema->n_children, NAMES_SHOWN); i++)
        ts_error_append(error, "%s '%s'", i ? "," : "", schema->children[i]->name ? schema->children[i]->name : "");
    return TS_FAILED;
}

static ts_status refuse_stream(struct ArrowArrayStream *stream, ts_error *error)
{
    const char *reason = stream->get_last_error(stream);
    return ts_fail(error, "cannot read the table: %s", reason ? reason : "its stream failed");
}

static ts_status read_stream(table *self, struct ArrowArrayStream *stream, ts_error *error)
{
    const treeslice_columns *options = self->options;
    const char *names[COLUMNS] = {options->user, options->item, options->category, options->time};
    struct ArrowSchema schema;
    if (!stream->release)
        return ts_invalid(error, "the table's stream has been used up");
    if (stream->get_schema(stream, &schema))
        return refuse_stream(stream, error);
    bool failed = strcmp(schema.format, "+s") != 0 && ts_invalid(error, "the stream is one column, and not a table");
    for (int column = 0; column < COLUMNS && !failed; column++)
        failed = find_column(self, &schema, column, names[column], error);
    schema.release(&schema);
    while (!failed) {
        struct ArrowArray batch;
        if (stream->get_next(stream, &batch))
            return refuse_stream(stream, error);
        if (!batch.release)
            return TS_OK;
        failed = add_batch(self, &batch, error);
        if (failed)
            batch.release(&batch);
    }
    return error->status;
}

treeslice_status treeslice_events_from_arrow(treeslice_events *events, struct ArrowArrayStream *stream,
                                             const treeslice_columns *columns, treeslice_error *error)
{
    ts_error cause;
    table self = {.options = columns};
    return finish(events, &self, read_stream(&self, stream, &cause), &cause, error);
}
