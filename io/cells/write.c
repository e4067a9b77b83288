#include "io/cells/write.h"

#include "io/cells/copy.h"
#include "io/hdf5/attribute.h"
#include "io/hdf5/library.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const ts_cells_slice *slice;
    const ts_node *root;
    ts_recipients all; /* every file, and every row */
} writer;

typedef struct {
    char text[2 * TS_MAX_NAME];
} path_text;

static path_text below(const char *group, const char *name)
{
    path_text joined;
    snprintf(joined.text, sizeof joined.text, "%s/%s", group, name);
    return joined;
}

static ts_recipients along(const writer *self, int axis)
{
    ts_recipients to = self->all;
    if (axis == TS_UNSLICED)
        return to;
    to.axis = self->slice->axis[axis];
    to.file_of = axis == self->slice->split ? self->slice->file_of : NULL;
    to.rows_of = self->slice->rows_of;
    return to;
}

/* One file, which takes the int64 `rows`. */
static ts_recipients only(const writer *self, int file, const ts_buffer *rows, ts_axis *room)
{
    *room = (ts_axis){.count = rows->size / (int64_t)sizeof(int64_t), .listed = true, .list = rows->data};
    return (ts_recipients){self->all.file + file, 1, self->all.compress, self->all.name, room};
}

static ts_status mark(const ts_recipients *to, const char *target, const char *encoding, ts_error *error)
{
    const bool second = strstr("array string-array rec-array categorical dataframe", encoding) != NULL;
    const char *version = second ? "0.2.0" : "0.1.0";
    return ts_add_texts(to, target, "encoding-type", &encoding, -1, error) ||
                   ts_add_texts(to, target, "encoding-version", &version, -1, error)
               ? TS_FAILED
               : TS_OK;
}

static ts_status write_group(const ts_recipients *to, const char *target, const char *encoding, ts_error *error)
{
    return ts_create_group(to, target, error) || (encoding && mark(to, target, encoding, error)) ? TS_FAILED : TS_OK;
}

static ts_status write_rows(const ts_recipients *to, const char *target, ts_values *values, const ts_recoding *recoding,
                            ts_error *error)
{
    const char *encoding = !values || values->text          ? "string-array"
                           : values->type.kind == TS_OPAQUE ? "rec-array"
                                                            : "array";
    return ts_copy_rows(to, target, values, recoding, error) ? TS_FAILED : mark(to, target, encoding, error);
}

static ts_status write_source(const writer *self, const ts_recipients *to, const char *target, ts_source source,
                              ts_error *error)
{
    ts_values values = {0};
    const bool failed = (source.path && ts_values_open(&values, self->root, source, TS_BY_ROWS, error)) ||
                        write_rows(to, target, source.path ? &values : NULL, NULL, error);
    ts_values_close(&values);
    return failed ? TS_FAILED : TS_OK;
}

/* A categorical column while it is written. Starts zeroed. */
typedef struct {
    ts_values codes, categories;
    ts_buffer *kept; /* for each file, the rising int64 codes of the categories that it keeps */
} categorical;

/* Sets bit `file * categories + code` for each selected row, with one `file` for all unless they are split. */
static ts_status mark_used(const ts_recipients *to, const ts_element *column, categorical *open, uint8_t *used,
                           ts_error *error)
{
    ts_values *codes = &open->codes;
    for (int64_t first = 0; first < to->axis->count; first += codes->block) {
        const ts_span places = {first, ts_min(codes->block, to->axis->count - first)};
        if (ts_values_read(codes, to->axis, places, error) ||
            ts_values_to_codes(codes, column->first_code, open->categories.rows, error))
            return TS_FAILED;
        for (int64_t i = 0; i < places.count; i++) {
            const int64_t code = ((const int64_t *)codes->data.data)[i];
            const int64_t bit = (to->file_of ? to->file_of[first + i] : 0) * open->categories.rows + code;
            if (code >= 0)
                used[bit / 8] |= (uint8_t)(1 << bit % 8);
        }
    }
    return TS_OK;
}

static ts_status open_categorical(const writer *self, const ts_element *column, categorical *open, ts_error *error)
{
    const ts_recipients to = along(self, column->along[0]);
    if (!(open->kept = ts_allocate(to.files, sizeof *open->kept, error)) ||
        ts_values_open(&open->codes, self->root, column->values, TS_BY_ROWS, error) ||
        ts_values_open(&open->categories, self->root, column->categories, TS_BY_ROWS, error))
        return TS_FAILED;
    const int64_t count = open->categories.rows;
    uint8_t *used = ts_allocate(ts_size_multiply(to.files, count) / 8 + 1, 1, error);
    bool failed = !used || (column->prunes && mark_used(&to, column, open, used, error));
    for (int file = 0; file < to.files; file++)
        for (int64_t code = 0, bit = to.file_of ? file * count : 0; code < count && !failed; code++, bit++)
            if (!column->prunes || used[bit / 8] >> bit % 8 & 1)
                failed = ts_buffer_append(open->kept + file, &code, sizeof code, error);
    free(used);
    return failed ? TS_FAILED : TS_OK;
}

static void close_categorical(const writer *self, categorical *open)
{
    for (int file = 0; open->kept && file < self->all.files; file++)
        ts_buffer_free(open->kept + file);
    free(open->kept);
    ts_values_close(&open->codes);
    ts_values_close(&open->categories);
}

static ts_status write_categorical(const writer *self, const ts_element *column, ts_error *error)
{
    const ts_recipients to = along(self, column->along[0]);
    const path_text codes = below(column->target, "codes");
    const path_text categories = below(column->target, "categories");
    categorical open = {0};
    bool failed = open_categorical(self, column, &open, error) ||
                  write_group(&to, column->target, "categorical", error) ||
                  ts_add_flag(&to, column->target, "ordered", column->ordered, error) ||
                  write_rows(&to, codes.text, &open.codes,
                             &(ts_recoding){open.kept, column->first_code, open.categories.rows}, error);
    for (int file = 0; file < to.files && !failed; file++) {
        ts_axis rows;
        const ts_recipients one = only(self, file, open.kept + file, &rows);
        failed = write_rows(&one, categories.text, &open.categories, NULL, error);
    }
    close_categorical(self, &open);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status write_column(const writer *self, const ts_element *column, ts_error *error)
{
    const ts_recipients to = along(self, column->along[0]);
    if (column->categories.path)
        return write_categorical(self, column, error);
    if (!column->encoding)
        return write_source(self, &to, column->target, column->values, error);
    const path_text values = below(column->target, "values");
    const path_text mask = below(column->target, "mask");
    return write_group(&to, column->target, column->encoding, error) ||
                   write_source(self, &to, values.text, column->values, error) ||
                   (column->mask.path && write_source(self, &to, mask.text, column->mask, error))
               ? TS_FAILED
               : TS_OK;
}

static ts_status write_frame(const writer *self, const ts_element *frame, ts_error *error)
{
    const char **names = (const char **)ts_allocate(frame->columns, sizeof *names, error);
    int count = 0;
    for (int i = 2; names && i <= frame->columns; i++)
        if (!frame[i].dropped)
            names[count++] = frame[i].name;
    bool failed = !names || write_group(&self->all, frame->target, "dataframe", error) ||
                  ts_add_texts(&self->all, frame->target, "_index", &frame[1].name, -1, error) ||
                  ts_add_texts(&self->all, frame->target, "column-order", names, count, error);
    free((void *)names);
    for (int i = 1; i <= frame->columns && !failed; i++)
        if (!frame[i].dropped && (i == 1 || strcmp(frame[i].name, frame[1].name) != 0))
            failed = write_column(self, frame + i, error) ||
                     ts_copy_attributes(&self->all, frame[i].target, self->root, frame[i].origin, true, error);
    return failed ? TS_FAILED : TS_OK;
}

/* The categorical of obs or var that uns/NAME_colors gives the colours of, or NULL. */
static const ts_element *coloured_column(const writer *self, const ts_element *array, int axis)
{
    const int length = (int)strlen(array->target) - (int)strlen("uns/_colors");
    if (length < 0 || strncmp(array->target, "uns/", strlen("uns/")) != 0 ||
        strcmp(array->target + strlen("uns/") + length, "_colors") != 0)
        return NULL;
    path_text target;
    snprintf(target.text, sizeof target.text, "%s/%.*s", ts_cells_axis_name(axis), length,
             array->target + strlen("uns/"));
    const ts_element *column = ts_cells_find(self->slice->cells, target.text);
    return column && column->prunes && column->categories.path ? column : NULL;
}

/* As in anndata, obs and then var keep the colours of their remaining categories. A lone colour becomes a list, and a
 * list that does not have one for each category is left out. */
static ts_status choose_colours(const ts_values *colours, const categorical columns[2], int file, ts_buffer *rows,
                                bool *fit, ts_error *error)
{
    if (ts_buffer_resize(rows, colours->rows, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *row = rows->data;
    for (int64_t i = 0; i < colours->rows; i++)
        row[i] = i;
    bool lone = colours->rank == 0;
    *fit = true;
    for (int axis = 0; axis < 2 && *fit; axis++) {
        if (columns[axis].kept && !lone) {
            const ts_buffer *kept = columns[axis].kept + file;
            *fit = rows->size / (int64_t)sizeof *row == columns[axis].categories.rows;
            for (int64_t i = 0; *fit && i < kept->size / (int64_t)sizeof *row; i++)
                row[i] = row[((const int64_t *)kept->data)[i]];
            rows->size = *fit ? kept->size : 0;
        }
        lone = lone && !columns[axis].kept;
    }
    return TS_OK;
}

static ts_status write_colours(const writer *self, const ts_element *array, ts_error *error)
{
    categorical columns[2] = {0};
    ts_values colours = {0};
    ts_buffer rows = {0};
    bool failed = ts_values_open(&colours, self->root, array->values, TS_BY_ROWS, error);
    for (int axis = 0; axis < 2 && !failed; axis++) {
        const ts_element *column = coloured_column(self, array, axis);
        failed = column && open_categorical(self, column, columns + axis, error);
        ts_values_close(&columns[axis].codes);
    }
    for (int file = 0; file < self->all.files && !failed; file++) {
        bool fit = false;
        ts_axis room;
        failed = choose_colours(&colours, columns, file, &rows, &fit, error);
        const ts_recipients one = only(self, file, &rows, &room);
        failed = failed || (fit && write_rows(&one, array->target, &colours, NULL, error));
    }
    ts_buffer_free(&rows);
    ts_values_close(&colours);
    close_categorical(self, columns + TS_OBS);
    close_categorical(self, columns + TS_VAR);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status write_array(const writer *self, const ts_element *array, ts_error *error)
{
    if (coloured_column(self, array, TS_OBS) || coloured_column(self, array, TS_VAR))
        return write_colours(self, array, error);
    const ts_recipients to = along(self, array->along[0]);
    const bool reencoded = to.axis || array->values.member;
    ts_values values = {0};
    const bool failed = (reencoded ? write_source(self, &to, array->target, array->values, error)
                                   : ts_values_open(&values, self->root, array->values, TS_BY_ELEMENTS, error) ||
                                         ts_copy_rows(&to, array->target, &values, NULL, error)) ||
                        ts_copy_attributes(&to, array->target, self->root, array->origin, reencoded, error);
    ts_values_close(&values);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status write_element(const writer *self, const ts_element *element, ts_error *error)
{
    if (element->kind == TS_ELEMENT_ARRAY)
        return write_array(self, element, error);
    if (element->kind == TS_ELEMENT_COLUMN || element->kind == TS_ELEMENT_IGNORED)
        return TS_OK;
    if ((element->kind == TS_ELEMENT_GROUP && write_group(&self->all, element->target, element->encoding, error)) ||
        (element->kind == TS_ELEMENT_FRAME && write_frame(self, element, error)))
        return TS_FAILED;
    const bool reencoded = element->kind != TS_ELEMENT_GROUP || element->encoding;
    return ts_copy_attributes(&self->all, element->target, self->root, element->origin, reencoded, error);
}

ts_status ts_cells_write(void *slice, const ts_open_files *files, ts_error *error)
{
    TS_H5_LOCK_SCOPE();
    const ts_cells *cells = ((const ts_cells_slice *)slice)->cells;
    const writer self = {slice, &cells->root, {files->id, files->count, files->compress, files->name}};
    TS_FOR_ELEMENTS(element, cells)
    if (!element->dropped && write_element(&self, element, error))
        return TS_FAILED;
    return ts_cells_find(cells, "X") ? TS_OK : ts_add_flag(&self.all, "", "treeslice_without_x", true, error);
}

void ts_cells_mark_split(ts_output *output, const char *name, const char *column, const char *value)
{
    ts_output_text(output, "", "treeslice_split_file", name);
    ts_output_text(output, "", "treeslice_split_by", column);
    if (value)
        ts_output_text(output, "", "treeslice_split_value", value);
}

bool ts_is_split_member(const char *path, const char *name)
{
    if (!path)
        return ts_has_extension(name, ".h5ad");
    ts_node root = {0};
    ts_error ignored;
    const bool marked = ts_node_open_input(&root, NULL, path, &ignored) == TS_OK &&
                        ts_attribute_is(&root, "treeslice_split_file", name);
    ts_node_close(&root);
    return marked;
}
