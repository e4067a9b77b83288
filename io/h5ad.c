#include "io/h5ad.h"

#include "io/attribute.h"
#include "io/h5.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The data frames that annotate each axis of a matrix, by where the matrix lies. */
static const struct {
    const char *prefix, *frame[2];
} places[] = {
    {"/X", {"/obs", "/var"}},     {"/layers/", {"/obs", "/var"}}, {"/raw/X", {"/obs", "/raw/var"}},
    {"/obsm/", {"/obs", NULL}},   {"/varm/", {"/var", NULL}},     {"/raw/varm/", {"/raw/var", NULL}},
    {"/obsp/", {"/obs", "/obs"}}, {"/varp/", {"/var", "/var"}},
};

static const char *frame_of(const ts_tensor *source, int axis)
{
    const char *path = ts_node_path(&source->node);
    for (int i = 0; i < TS_COUNT(places); i++) {
        const size_t length = strlen(places[i].prefix);
        if (strncmp(path, places[i].prefix, length) == 0 && (path[length - 1] == '/' || !path[length]))
            return places[i].frame[axis];
    }
    return NULL;
}

/* An index is strings, or a group that has them as `values` beside a mask. */
static ts_status open_strings(ts_node *names, const ts_node *index, ts_error *error)
{
    return ts_node_open(names, index, ts_node_has(index, "values") ? "values" : ts_node_path(index), error);
}

/* Closes an index that does not hold strings. */
static ts_status check_index(ts_node *index, int64_t needed, ts_error *error)
{
    ts_node names = {0};
    if (open_strings(&names, index, error))
        return TS_FAILED;
    const ts_outline outline = ts_node_is_dataset(&names) ? ts_node_outline(&names) : (ts_outline){0};
    ts_node_close(&names);
    if (outline.rank != 1 || strcmp(outline.type_name, "string") != 0)
        ts_node_close(index);
    else if (outline.shape[0] != needed)
        return ts_fail(error, "%s: has %" PRId64 " names, but the matrix needs %" PRId64, names.name, outline.shape[0],
                       needed);
    return TS_OK;
}

ts_status ts_h5ad_open_index(ts_node *index, const ts_tensor *source, int axis, ts_error *error)
{
    const char *path = source && source->is.rank == 2 ? frame_of(source, axis) : NULL;
    ts_node frame = {0};
    ts_error absent;
    if (!path || ts_node_open(&frame, &source->node, path, &absent))
        return TS_OK;
    ts_buffer name = {0};
    const bool failed = ts_attribute_exists(&frame, "_index") && (ts_attribute_text(&frame, "_index", &name, error) ||
                                                                  ts_node_open(index, &frame, name.data, error) ||
                                                                  check_index(index, source->is.shape[axis], error));
    ts_buffer_free(&name);
    ts_node_close(&frame);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status append_string(ts_buffer *text, const char *string, size_t length, ts_error *error)
{
    return ts_buffer_append(text, string, (int64_t)length, error) ? TS_FAILED : ts_buffer_append(text, "", 1, error);
}

static int by_value(const void *left, const void *right)
{
    const hsize_t *a = left;
    const hsize_t *b = right;
    return (*a > *b) - (*a < *b);
}

static ts_status read_points(const ts_node *names, hid_t type, const hsize_t *points, int64_t count, void *to,
                             ts_error *error)
{
    hid_t space = H5Dget_space(names->id);
    hid_t memory = H5Screate_simple(1, &(hsize_t){(hsize_t)count}, NULL);
    ts_status status = TS_OK;
    if (H5Sselect_elements(space, H5S_SELECT_SET, (size_t)count, points) < 0 ||
        H5Dread(names->id, type, memory, space, H5P_DEFAULT, to) < 0)
        status = ts_h5_fail(error, names->name, "read it");
    ts_h5_close(&memory);
    ts_h5_close(&space);
    return status;
}

/* Strings are read in the order of the file, since HDF5 reads a whole block of its heap for each jump. */
static ts_status read_names(const ts_node *names, const hsize_t *positions, int64_t count, ts_buffer *text,
                            ts_error *error)
{
    hid_t type = H5Dget_type(names->id);
    const bool variable = H5Tis_variable_str(type) > 0;
    const size_t width = H5Tget_size(type);
    void *stored = ts_allocate(count, (int64_t)width, error);
    hsize_t *sorted = ts_allocate(count, sizeof *sorted, error);
    if (sorted)
        qsort(memcpy(sorted, positions, (size_t)count * sizeof *sorted), (size_t)count, sizeof *sorted, by_value);
    bool failed = !stored || !sorted || read_points(names, type, sorted, count, stored, error);
    for (int64_t i = 0; i < count && !failed; i++) {
        const ptrdiff_t at =
            (hsize_t *)bsearch(positions + i, sorted, (size_t)count, sizeof *sorted, by_value) - sorted;
        const char *name = variable ? ((char **)stored)[at] : (char *)stored + (size_t)at * width;
        failed = append_string(text, name, !name ? 0 : variable ? strlen(name) : strnlen(name, width), error);
    }
    for (int64_t i = 0; stored && variable && i < count; i++)
        H5free_memory(((char **)stored)[i]);
    free(sorted);
    free(stored);
    ts_h5_close(&type);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status spell_positions(const hsize_t *positions, int64_t count, ts_buffer *text, ts_error *error)
{
    for (int64_t i = 0; i < count; i++) {
        char digits[24];
        if (ts_buffer_append(text, digits, snprintf(digits, sizeof digits, "%" PRId64, (int64_t)positions[i]) + 1,
                             error))
            return TS_FAILED;
    }
    return TS_OK;
}

static ts_status next_names(const ts_tensor_target *target, int axis, ts_span span, ts_buffer *text, ts_error *error)
{
    hsize_t *positions = ts_allocate(span.count, sizeof *positions, error);
    if (!positions)
        return TS_FAILED;
    for (int64_t i = 0, place = span.first; i < span.count; i++, place++)
        positions[i] = (hsize_t)(target->position ? target->position(target->context, axis, place) : place);
    ts_node index = {0};
    ts_node names = {0};
    const bool failed =
        ts_h5ad_open_index(&index, target->source, axis, error) ||
        (index.id > 0 ? open_strings(&names, &index, error) || read_names(&names, positions, span.count, text, error)
                      : spell_positions(positions, span.count, text, error));
    ts_node_close(&names);
    ts_node_close(&index);
    free(positions);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status next_row_names(void *target, ts_span span, ts_buffer *text, ts_error *error)
{
    return next_names(target, 0, span, text, error);
}

static ts_status next_column_names(void *target, ts_span span, ts_buffer *text, ts_error *error)
{
    return next_names(target, 1, span, text, error);
}

void ts_anndata_mark(ts_output *output, const char *path, const char *type, const char *version)
{
    ts_output_text(output, path, "encoding-type", type);
    ts_output_text(output, path, "encoding-version", version);
}

ts_status ts_h5ad_declare(ts_output *output, const ts_tensor_target *target, ts_error *error)
{
    static const struct {
        const char *frame;
        ts_string_source *next;
    } axes[] = {{"obs", next_row_names}, {"var", next_column_names}};
    ts_anndata_mark(output, "", "anndata", "0.1.0");
    for (int axis = 0; axis < 2; axis++) {
        if (target->is.shape[axis] > INT32_MAX)
            return ts_fail(error,
                           "%s: an .h5ad names every row and column, and %" PRId64 " is past the limit of 2^31 - 1",
                           ts_output_file(output), target->is.shape[axis]);
        /* Names are read last of all, so a fault in them is looked for here, before the work. */
        ts_node index = {0};
        const ts_status status = ts_h5ad_open_index(&index, target->source, axis, error);
        const char *name = index.id > 0 ? strrchr(index.name, '/') + 1 : "_index";
        ts_node_close(&index);
        if (status)
            return status;
        char path[TS_MAX_NAME + sizeof "obs/"];
        snprintf(path, sizeof path, "%s/%s", axes[axis].frame, name);
        ts_output_strings(output, path, target->is.shape[axis], axes[axis].next, (void *)target);
        ts_anndata_mark(output, path, "string-array", "0.2.0");
        ts_anndata_mark(output, axes[axis].frame, "dataframe", "0.2.0");
        ts_output_text(output, axes[axis].frame, "_index", name);
        ts_output_texts(output, axes[axis].frame, "column-order", NULL, 0);
    }
    return TS_OK;
}
