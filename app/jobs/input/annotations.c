#include "app/jobs/input/annotations.h"

#include "core/algo/top_k.h"
#include "core/text/near.h"
#include "core/text/where.h"
#include "io/text/names.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A value that has commas is looked for across this many parts of a list. */
enum { MOST_PARTS = 16 };

#define HEADINGS "gene,genes,gene_name,gene_symbol,symbol,feature,features,cell,cells,cell_id,barcode,barcodes,index"

static ts_status find_role(const ts_annotated *input, int role, int *axis, ts_error *error)
{
    if (!input->cells)
        return ts_invalid(error, "%s has no cells and genes, so it has no %s", input->name, ts_cells_axis_name(role));
    *axis = input->axes.role[0] == role ? 0 : 1;
    if (input->axes.role[*axis] != role)
        return ts_invalid(error, "%s has no axis that is %s", input->name, ts_cells_axis_name(role));
    return TS_OK;
}

/* Both axes of a graph are obs, or var. */
static bool is_square(const ts_annotated *input)
{
    return input->cells && input->axes.role[0] == input->axes.role[1];
}

static bool is_named(int64_t axis)
{
    return axis == TS_AXIS_OBS || axis == TS_AXIS_VAR;
}

static bool names_an_axis(const ts_axis_inputs *given)
{
    for (int i = 0; i < given->count; i++)
        if (is_named(given->at[i].axis))
            return true;
    return false;
}

bool ts_needs_annotations(const ts_selection_options *positions, const ts_annotation_options *options)
{
    return options->names.count > 0 || options->where.count > 0 || names_an_axis(&positions->take) ||
           names_an_axis(&positions->mask);
}

static ts_status number_axes(const ts_annotated *input, const char *parameter, ts_axis_inputs *given, ts_error *error)
{
    for (int i = 0, count = given->count; i < count; i++) {
        ts_axis_input *next = given->at + i;
        int axis = 0;
        if (!is_named(next->axis))
            continue;
        if (find_role(input, next->axis == TS_AXIS_OBS ? TS_OBS : TS_VAR, &axis, error))
            return ts_error_at(error, "%s", parameter);
        next->axis = axis;
        if (is_square(input) && given->count == TS_MAX_REPEATS)
            return ts_invalid(error, "%s is given too often", parameter);
        if (is_square(input))
            given->at[given->count++] = (ts_axis_input){1, next->input};
    }
    return TS_OK;
}

static ts_status number_lists(const ts_annotated *input, ts_selection_options *positions, ts_error *error)
{
    return number_axes(input, TS_PARAM(take), &positions->take, error)
               ? error->status
               : number_axes(input, TS_PARAM(mask), &positions->mask, error);
}

ts_status ts_number_named_axes(ts_selection_options *positions, const ts_node *node, ts_error *error)
{
    if (!names_an_axis(&positions->take) && !names_an_axis(&positions->mask))
        return TS_OK;
    ts_cells cells = {0};
    ts_annotated input = {node->name};
    ts_status status = ts_cells_open(&cells, node, error);
    if (status == TS_OK) {
        input.cells = cells.format && ts_cells_axes_of(&cells, node, &input.axes) ? &cells : NULL;
        status = number_lists(&input, positions, error);
    }
    ts_cells_close(&cells);
    return status;
}

ts_status ts_annotated_column(const ts_annotated *input, const char *name, const ts_element **column, int *axis,
                              ts_error *error)
{
    const int role = strncmp(name, "obs.", 4) == 0 ? TS_OBS : strncmp(name, "var.", 4) == 0 ? TS_VAR : TS_UNSLICED;
    if (find_role(input, role == TS_UNSLICED ? TS_OBS : role, axis, error) && (role != TS_UNSLICED || !input->cells))
        return TS_INVALID;
    ts_near near = {name};
    for (int side = 0; side < 2; side++) {
        const ts_element *frame = input->axes.frame[side];
        for (int i = 1; frame && i <= frame->columns; i++) {
            char known[TS_MAX_NAME];
            snprintf(known, sizeof known, "%s.%s", ts_cells_axis_name(input->axes.role[side]), frame[i].name);
            *column = frame + i;
            if (strcmp(known, name) == 0)
                return TS_OK;
            ts_near_offer(&near, known);
        }
    }
    ts_error_set(error, TS_INVALID, "%s has no column '%s'", input->name, name);
    ts_near_append(&near, error);
    return TS_INVALID;
}

static bool selects(const ts_axis *increasing, int64_t position)
{
    const int64_t distance = position - increasing->first;
    if (increasing->listed)
        return bsearch(&position, increasing->list, (size_t)increasing->count, sizeof position, ts_compare_int64);
    return distance >= 0 && distance % increasing->step == 0 && distance / increasing->step < increasing->count;
}

/* For each level, its one row, or else NO_ROW or SEVERAL_ROWS. */
enum { NO_ROW = -1, SEVERAL_ROWS = -2 };

static ts_status find_rows(const ts_annotation *index, int64_t rows, ts_buffer *row_of, ts_error *error)
{
    if (ts_buffer_resize(row_of, index->levels + 1, sizeof(int64_t), error))
        return TS_FAILED;
    int64_t *found = memset(row_of->data, NO_ROW, (size_t)row_of->size);
    for (int64_t row = 0; row < rows; row++) {
        const int64_t level = ts_annotation_code(index, row);
        if (level >= 0)
            found[level] = found[level] == NO_ROW ? row : SEVERAL_ROWS;
    }
    return TS_OK;
}

/* Whether the first line, which names no row, heads the list. pandas heads an unnamed column with 0. */
static bool is_headed(const ts_name_list *names, const ts_annotation *index)
{
    const char *first = names->text.data;
    return names->count > 1 &&
           (names->has_heading || strcmp(first, index->column->name) == 0 ||
            ts_field_is_one_of(ts_field_of(first), HEADINGS) ||
            (strcmp(first, "0") == 0 && !ts_field_is_digits(ts_field_of(first + strlen(first) + 1))));
}

static ts_status look_up(const ts_annotation *index, const int64_t *row_of, const ts_name_list *names,
                         const ts_axis *axis, ts_buffer *positions, ts_error *error)
{
    const char *name = names->text.data;
    const char *frame = index->column[-1].target;
    for (int64_t i = 0; i < names->count; i++, name += strlen(name) + 1) {
        const ts_span found = ts_annotation_find(index, name);
        const int64_t row = found.count == 1 ? row_of[((const int64_t *)index->order.data)[found.first]]
                            : found.count    ? SEVERAL_ROWS
                                             : NO_ROW;
        const int64_t line = ((const int64_t *)names->lines.data)[i];
        if (row == SEVERAL_ROWS)
            return ts_fail(error,
                           "line %" PRId64 ": several rows of %s are named '%s'; " TS_PARAM(
                               where) " selects all of "
                                      "them, or one by a column of unique ids",
                           line, frame, name);
        if (row == NO_ROW && i == 0 && is_headed(names, index))
            continue;
        if (row == NO_ROW) {
            ts_error_set(error, TS_FAILED, "line %" PRId64 ": no row of %s is named '%s'", line, frame, name);
            return ts_annotation_suggest(index, name, error);
        }
        if (selects(axis, row) && ts_buffer_append(positions, &row, sizeof row, error))
            return TS_FAILED;
    }
    return TS_OK;
}

static ts_status apply_names(ts_selection *selection, const ts_annotated *input, ts_inputs *inputs, int axis,
                             const char *file, ts_buffer *lists, ts_error *error)
{
    const ts_element *frame = input->cells && axis < 2 ? input->axes.frame[axis] : NULL;
    if (!frame)
        return ts_invalid(error, TS_PARAM(names) ": axis %d of %s has no names", axis, input->name);
    const ts_axis *selected = &selection->axis[axis];
    ts_name_list names = {0};
    ts_annotation index = {0};
    ts_buffer row_of = {0};
    ts_buffer positions = {0};
    const bool failed =
        ts_name_list_read(&names, inputs, file, error) ||
        ts_annotation_load(&index, input->cells, frame + 1, selected->length, error) ||
        ts_annotation_sort(&index, error) || find_rows(&index, selected->length, &row_of, error) ||
        (look_up(&index, row_of.data, &names, selected, &positions, error) && ts_error_at(error, "%s", file)) ||
        ts_selection_replace(selection, axis, &positions, lists, error);
    ts_buffer_free(&positions);
    ts_buffer_free(&row_of);
    ts_annotation_free(&index);
    ts_name_list_free(&names);
    return failed ? error->status : TS_OK;
}

static ts_status refuse_value(const ts_annotation *column, const char *text, ts_error *error)
{
    if (!column->text && !column->column->categories.path)
        return ts_invalid(error, "'%s' is not %s", text, column->type.kind == TS_BOOL ? "true or false" : "a number");
    ts_error_set(error, TS_INVALID, "%s has no %s '%s'", column->column->target,
                 column->column->categories.path ? "category" : "value", text);
    return ts_annotation_suggest(column, text, error);
}

/* Finds the value that lies from `at` to `end`: as it stands, or else without the blanks and quotes around it. */
static ts_span find_value(const ts_annotation *column, const char *at, const char *end, char *text)
{
    *(char *)mempcpy(text, at, (size_t)(end - at)) = '\0';
    const ts_span found = ts_annotation_find(column, text);
    if (found.count > 0)
        return found;
    const ts_field bare = ts_field_trimmed(at, end, TS_BARE);
    const int quoted = bare.length >= 2 && ts_is_among(*bare.at, "'\"") && bare.at[bare.length - 1] == *bare.at;
    *(char *)mempcpy(text, bare.at + quoted, (size_t)(bare.length - 2 * quoted)) = '\0';
    return ts_annotation_find(column, text);
}

/* Cell types have commas in them, so the longest run of parts that is a value counts as one. */
static ts_status mark_listed(const ts_annotation *column, const char *list, char *text, bool *listed, ts_error *error)
{
    for (const char *at = list; at;) {
        const char *ends[MOST_PARTS] = {strchrnul(at, ',')};
        int parts = 1;
        for (; parts < MOST_PARTS && *ends[parts - 1]; parts++)
            ends[parts] = strchrnul(ends[parts - 1] + 1, ',');
        ts_span found;
        do
            found = find_value(column, at, ends[--parts], text);
        while (found.count == 0 && parts > 0);
        ts_annotation_value number;
        if (found.count == 0 &&
            (column->text || column->column->categories.path || !ts_annotation_parse(column, text, &number)))
            return refuse_value(column, text, error);
        for (int64_t i = 0; i < found.count; i++)
            listed[((const int64_t *)column->order.data)[found.first + i]] = true;
        at = *ends[parts] ? ends[parts] + 1 : NULL;
    }
    return TS_OK;
}

static ts_status mark_ordered(const ts_annotation *column, const ts_where *where, char *text, bool *passes,
                              ts_error *error)
{
    const bool by_place = column->column->ordered;
    if (column->text && !by_place)
        return ts_invalid(error,
                          "%s holds text without an order; list the values with = or !=", column->column->target);
    const ts_span found = find_value(column, where->values.at, where->values.at + where->values.length, text);
    ts_annotation_value bound;
    if (by_place ? found.count == 0 : !ts_annotation_parse(column, text, &bound))
        return refuse_value(column, text, error);
    const int64_t place = by_place ? ((const int64_t *)column->order.data)[found.first] : 0;
    for (int64_t level = 0; level < column->levels; level++)
        passes[level] = ts_where_accepts(where, by_place ? (level > place) - (level < place)
                                                         : ts_annotation_compare(column, level, bound));
    return TS_OK;
}

/* `marked` says of each level whether it passes an ordered test, or is listed by = or !=. */
static ts_status keep_passing(ts_selection *selection, int axis, const ts_annotation *column, const ts_where *where,
                              const bool *marked, ts_buffer *lists, ts_error *error)
{
    const ts_axis *selected = &selection->axis[axis];
    ts_buffer positions = {0};
    bool failed = false;
    for (int64_t place = 0; place < selected->count && !failed; place++) {
        const int64_t row = ts_axis_at(selected, place);
        const int64_t level = ts_annotation_code(column, row);
        if ((level >= 0 && marked[level]) == (where->ordered || where->equal))
            failed = ts_buffer_append(&positions, &row, sizeof row, error);
    }
    failed = failed || ts_selection_replace(selection, axis, &positions, lists, error);
    ts_buffer_free(&positions);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status apply_test(ts_selection *selection, const ts_annotated *input, const char *test, ts_buffer *lists,
                            ts_error *error)
{
    ts_where where;
    if (ts_where_parse(&where, test, error))
        return TS_INVALID;
    char *text = ts_allocate((int64_t)strlen(test) + 1, 1, error);
    if (!text)
        return TS_FAILED;
    memcpy(text, where.column.at, (size_t)where.column.length);
    const ts_element *element = NULL;
    ts_annotation column = {0};
    bool *marked = NULL;
    int axis = 0;
    bool failed = ts_annotated_column(input, text, &element, &axis, error) ||
                  ts_annotation_load(&column, input->cells, element, selection->axis[axis].length, error) ||
                  ((!where.ordered || element->ordered) && ts_annotation_sort(&column, error)) ||
                  !(marked = ts_allocate(column.levels, sizeof *marked, error)) ||
                  (where.ordered ? mark_ordered(&column, &where, text, marked, error)
                                 : mark_listed(&column, where.values.at, text, marked, error));
    for (const int last = axis + is_square(input); axis <= last && !failed; axis++)
        failed = keep_passing(selection, axis, &column, &where, marked, lists, error);
    free(marked);
    free(text);
    ts_annotation_free(&column);
    return failed ? ts_error_at(error, TS_PARAM(where) " %s", test) : TS_OK;
}

static int times_given(const ts_axis_inputs *given, int axis, int rank)
{
    int times = 0;
    for (int i = 0; i < given->count; i++)
        times += given->at[i].axis == axis || given->at[i].axis == axis - rank;
    return times;
}

ts_status ts_annotated_select(ts_selection *selection, const ts_annotated *input, ts_inputs *inputs,
                              const ts_selection_options *positions, const ts_annotation_options *options, int rank,
                              const int64_t *shape, ts_buffer *lists, ts_error *error)
{
    ts_selection_options numbered = *positions;
    ts_axis_inputs names = options->names;
    if (number_lists(input, &numbered, error) || number_axes(input, TS_PARAM(names), &names, error) ||
        ts_selection_open(selection, inputs, &numbered, rank, shape, TS_LISTS_REORDER, lists, error))
        return error->status;
    if (is_square(input) && (rank != 2 || shape[0] != shape[1]) && options->where.count > 0)
        return ts_fail(error, "%s: is not square, as a graph is", input->name);
    for (int i = 0, axis; i < names.count; i++) {
        if (ts_selection_find_axis(selection, names.at[i].axis, &axis, error))
            return ts_error_at(error, TS_PARAM(names));
        if (times_given(&names, axis, rank) + times_given(&numbered.take, axis, rank) > 1)
            return ts_invalid(error, TS_PARAM(names) ": axis %d is given two lists, and each would set its order",
                              axis);
        if (apply_names(selection, input, inputs, axis, names.at[i].input, lists, error))
            return error->status;
    }
    for (int i = 0; i < options->where.count; i++)
        if (apply_test(selection, input, options->where.text[i], lists, error))
            return error->status;
    return TS_OK;
}
