/* Threads take turns to read a block, parse theirs at the same time, and learn its place in the order of the file. */
#include "io/tensor/entry_lines.h"

#include "core/base/parallel.h"
#include "core/text/scan.h"
#include "io/array/scratch_array.h"

#include <inttypes.h>

#define BLOCK_BYTES (512 * TS_KIB)

/* Splits a line at its blanks, and returns where it ends. A comment has no fields. */
static inline const char *split_line(const char *at, ts_field *fields, int room, int *count)
{
    for (*count = 0;; ++*count) {
        while (*at == ' ' || *at == '\t')
            at++;
        if (ts_is_line_end(*at))
            return at;
        if (*at == '%' || *at == '#')
            return ts_line_end(at);
        const char *end = ts_find_either(at + 1, ' ', ' ');
        if (*count < room)
            fields[*count] = (ts_field){at, (int)(end - at), TS_BARE};
        at = end;
    }
}

int ts_entry_lines_peek(const ts_source *source, const char **at, int64_t *lines, ts_field *fields, int room)
{
    for (int count; *at < source->head_end; ++*lines) {
        *at = ts_past_line_end(split_line(*at, fields, room, &count), source->head_end);
        if (count > 0)
            return count;
    }
    return 0;
}

typedef struct {
    ts_buffer text, index, values;
    int64_t room; /* entries in each axis's part of `index` */
    int64_t count, lines;
    int64_t largest[TS_MAX_RANK];
    int64_t scanned[TS_MAX_RANK]; /* the coordinates of the line that is being read */
} block;

static int value_fields(const ts_entry_lines *entries)
{
    return entries->value_type.width / 8;
}

static inline bool read_whole(ts_field field, int64_t *number)
{
    return ts_field_digits(field, number) || ts_field_whole(field, number);
}

static ts_status parse_entry(const ts_entry_lines *entries, const ts_field *field, block *to, ts_error *error)
{
    for (int axis = 0; axis < entries->axes; axis++, field++) {
        int64_t coordinate;
        if (!read_whole(*field, &coordinate))
            return ts_fail(error, "the coordinate '%.*s' is not a whole number", TS_SHOW_FIELD(*field));
        if (coordinate < 1)
            return ts_fail(error, "has the coordinate %" PRId64 ", but this format counts from 1", coordinate);
        if (entries->shape && coordinate > entries->shape[axis])
            return ts_fail(error, "has the coordinate %" PRId64 " on axis %d, whose length is %" PRId64, coordinate,
                           axis, entries->shape[axis]);
        to->largest[axis] = ts_max(to->largest[axis], coordinate);
        ts_integers_set(to->index.data, entries->index->type.width, axis * to->room + to->count, coordinate - 1);
    }
    const bool whole = entries->value_type.kind == TS_SIGNED;
    for (int part = 0; part < value_fields(entries); part++, field++) {
        void *value = (char *)to->values.data + to->count * entries->value_type.width + part * 8;
        if (!(whole ? read_whole(*field, value) : ts_field_real(*field, '.', value)))
            return ts_fail(error, "the value '%.*s' is not %s", TS_SHOW_FIELD(*field),
                           whole ? "a whole number that fits in int64" : "a number");
    }
    to->count++;
    return TS_OK;
}

/* Nearly every line is plain numbers between single blanks. Returns where such a line ends, or NULL for any other, of
 * which parse_entry then judges. */
static inline const char *scan_entry(const ts_entry_lines *entries, const char *at, block *to)
{
    const int axes = entries->axes, fields = axes + value_fields(entries), width = entries->index->type.width;
    int64_t *coordinates = to->scanned;
    char *value = (char *)to->values.data + to->count * entries->value_type.width;
    for (int field = 0; field < fields; field++) {
        if (field > 0 && *at != ' ' && *at != '\t')
            return NULL;
        at += field > 0;
        if (field < axes) {
            uint64_t number = 0;
            if (ts_scan_digits(&at, &number) > 18 ||
                number - 1 >= (uint64_t)(entries->shape ? entries->shape[field] : INT64_MAX))
                return NULL;
            coordinates[field] = (int64_t)number;
            continue;
        }
        if (!(entries->value_type.kind == TS_SIGNED ? ts_scan_whole(&at, (void *)value)
                                                    : ts_scan_real(&at, (void *)value)))
            return NULL;
        value += 8;
    }
    if (!ts_is_line_end(*at))
        return NULL;
    for (int axis = 0; axis < axes; axis++) {
        to->largest[axis] = ts_max(to->largest[axis], coordinates[axis]);
        ts_integers_set(to->index.data, width, axis * to->room + to->count, coordinates[axis] - 1);
    }
    to->count++;
    return at;
}

/* On failure, self->lines are those before the one at fault. */
static ts_status parse_block(const ts_entry_lines *entries, block *self, ts_error *error)
{
    const int needed = entries->axes + value_fields(entries);
    self->room = self->text.size / (2 * needed) + 1;
    self->count = self->lines = self->index.size = self->values.size = 0;
    if (ts_buffer_resize(&self->index, self->room * entries->axes, entries->index->type.width, error) ||
        ts_buffer_resize(&self->values, self->room, entries->value_type.width, error))
        return TS_FAILED;
    const char *end = (const char *)self->text.data + self->text.size;
    ts_field fields[TS_MAX_RANK + 2];
    for (const char *at = self->text.data; at < end; self->lines++) {
        const char *scanned = scan_entry(entries, at, self);
        if (scanned) {
            at = ts_past_line_end(scanned, end);
            continue;
        }
        int count;
        at = ts_past_line_end(split_line(at, fields, needed, &count), end);
        if (count != needed && count > 0)
            return ts_fail(error, "has %d fields between blanks, but an entry has %d", count, needed);
        if (count > 0 && parse_entry(entries, fields, self, error))
            return TS_FAILED;
    }
    return TS_OK;
}

static ts_status store_block(const ts_entry_lines *entries, const block *self, int64_t first, ts_error *error)
{
    const ts_span span = {first, self->count};
    for (int axis = 0; axis < entries->axes; axis++) {
        const ts_array *index = entries->index + axis;
        if (ts_scratch_array_write(index, span, (char *)self->index.data + axis * self->room * index->type.width,
                                   error))
            return TS_FAILED;
    }
    return entries->values->storage ? ts_scratch_array_write(entries->values, span, self->values.data, error) : TS_OK;
}

typedef struct {
    ts_entry_lines *entries;
    ts_source *source;
    pthread_mutex_t reading; /* guards the source and the next two */
    int64_t taken;
    bool ended;
    pthread_mutex_t placing; /* guards the rest, and what is found */
    pthread_cond_t advanced;
    int64_t placed;
    ts_status status;
    ts_error *error;
} pipeline;

/* Returns the block's number, or -1 if there are no more. */
static int64_t take_block(pipeline *self, block *to, ts_status *status, ts_error *error)
{
    pthread_mutex_lock(&self->reading);
    const int64_t number = self->ended ? -1 : self->taken++;
    if (number >= 0) {
        *status = ts_source_read(self->source, BLOCK_BYTES, NULL, &to->text, error);
        self->ended = *status || to->text.size == 0;
    }
    pthread_mutex_unlock(&self->reading);
    return number;
}

/* The caller holds `placing`. */
static void keep_failure(pipeline *self, const ts_error *error)
{
    if (self->status == TS_OK)
        *self->error = *error;
    self->status = TS_FAILED;
}

/* Waits for the blocks before, so that the first fault in the file is the one reported. Returns the block's first
 * entry, or -1 after any failure. */
static int64_t place_block(pipeline *self, int64_t number, const block *parsed, bool at_line, ts_error *error)
{
    ts_entry_lines *entries = self->entries;
    pthread_mutex_lock(&self->placing);
    while (self->placed < number)
        pthread_cond_wait(&self->advanced, &self->placing);
    entries->lines += parsed->lines;
    if (at_line)
        ts_error_at(error, "%s: line %" PRId64, self->source->name, entries->lines + 1);
    if (error->status)
        keep_failure(self, error);
    const int64_t first = self->status ? -1 : entries->count;
    entries->count += parsed->count;
    for (int axis = 0; axis < entries->axes; axis++)
        entries->largest[axis] = ts_max(entries->largest[axis], parsed->largest[axis]);
    self->placed++;
    pthread_cond_broadcast(&self->advanced);
    pthread_mutex_unlock(&self->placing);
    return first;
}

static void work(void *context, int64_t thread, int64_t next_thread)
{
    (void)thread;
    (void)next_thread;
    pipeline *self = context;
    block own = {0};
    ts_error error = {0};
    ts_status status = TS_OK;
    for (int64_t number; (number = take_block(self, &own, &status, &error)) >= 0;) {
        const bool at_line = status == TS_OK && parse_block(self->entries, &own, &error);
        const int64_t first = place_block(self, number, &own, at_line, &error);
        if (first < 0)
            break;
        if (store_block(self->entries, &own, first, &error)) {
            pthread_mutex_lock(&self->placing);
            keep_failure(self, &error);
            pthread_mutex_unlock(&self->placing);
            break;
        }
    }
    ts_buffer_free(&own.text);
    ts_buffer_free(&own.index);
    ts_buffer_free(&own.values);
}

ts_status ts_entry_lines_read(ts_entry_lines *entries, ts_source *source, ts_inputs *inputs, ts_error *error)
{
    bool narrow = entries->shape != NULL;
    for (int axis = 0; axis < entries->axes; axis++)
        narrow = narrow && entries->shape[axis] <= INT32_MAX;
    for (int axis = 0; axis < entries->axes; axis++)
        if (ts_scratch_array_create(entries->index + axis, inputs, source->name, narrow ? TS_INT32 : TS_INT64, error))
            return TS_FAILED;
    if (value_fields(entries) > 0 &&
        ts_scratch_array_create(entries->values, inputs, source->name, entries->value_type, error))
        return TS_FAILED;
    pipeline self = {.entries = entries,
                     .source = source,
                     .reading = PTHREAD_MUTEX_INITIALIZER,
                     .placing = PTHREAD_MUTEX_INITIALIZER,
                     .advanced = PTHREAD_COND_INITIALIZER,
                     .error = error};
    ts_parallel_for(source->head_is_all ? 1 : ts_thread_count(), 1, work, &self);
    for (int axis = 0; axis < entries->axes; axis++)
        ts_scratch_array_reshape(entries->index + axis, 1, &entries->count);
    ts_scratch_array_reshape(entries->values, 1, &entries->count);
    return self.status;
}
