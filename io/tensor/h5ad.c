#include "io/tensor/h5ad.h"

#include "io/hdf5/attribute.h"
#include "io/hdf5/strings.h"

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
    const int64_t count = ts_strings_count(&names);
    ts_node_close(&names);
    if (count < 0)
        ts_node_close(index);
    else if (count != needed)
        return ts_fail(error, "%s: has %" PRId64 " names, but the matrix needs %" PRId64, names.name, count, needed);
    return TS_OK;
}

ts_status ts_h5ad_open_index(ts_node *index, const ts_tensor *source, int axis, ts_error *error)
{
    const char *path = source && source->spec.rank == 2 ? frame_of(source, axis) : NULL;
    ts_node frame = {0};
    ts_error absent;
    if (!path || ts_node_open(&frame, &source->node, path, &absent))
        return TS_OK;
    ts_buffer name = {0};
    const bool failed = ts_attribute_exists(&frame, "_index") && (ts_attribute_text(&frame, "_index", &name, error) ||
                                                                  ts_node_open(index, &frame, name.data, error) ||
                                                                  check_index(index, source->spec.shape[axis], error));
    ts_buffer_free(&name);
    ts_node_close(&frame);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status format_positions(const int64_t *positions, int64_t count, ts_buffer *text, ts_error *error)
{
    for (int64_t i = 0; i < count; i++) {
        char digits[24];
        if (ts_buffer_append(text, digits, snprintf(digits, sizeof digits, "%" PRId64, positions[i]) + 1, error))
            return TS_FAILED;
    }
    return TS_OK;
}

static ts_status next_names(const ts_tensor_target *target, int axis, ts_span span, ts_buffer *text, ts_error *error)
{
    int64_t *positions = ts_allocate(span.count, sizeof *positions, error);
    if (!positions)
        return TS_FAILED;
    for (int64_t i = 0, place = span.first; i < span.count; i++, place++)
        positions[i] = target->position ? target->position(target->context, axis, place) : place;
    ts_node index = {0};
    ts_node names = {0};
    const bool failed = ts_h5ad_open_index(&index, target->source, axis, error) ||
                        (index.id > 0 ? open_strings(&names, &index, error) ||
                                            ts_strings_take(&names, positions, span.count, text, error)
                                      : format_positions(positions, span.count, text, error));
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
        if (target->spec.shape[axis] > INT32_MAX)
            return ts_fail(error,
                           "%s: an .h5ad names every row and column, and %" PRId64 " is past the limit of 2^31 - 1",
                           ts_output_file(output), target->spec.shape[axis]);
        /* Names are read last of all, so a fault in them is looked for here, before the work. */
        ts_node index = {0};
        const ts_status status = ts_h5ad_open_index(&index, target->source, axis, error);
        const char *name = index.id > 0 ? strrchr(index.name, '/') + 1 : "_index";
        ts_node_close(&index);
        if (status)
            return status;
        char path[TS_MAX_NAME + sizeof "obs/"];
        snprintf(path, sizeof path, "%s/%s", axes[axis].frame, name);
        ts_output_strings(output, path, target->spec.shape[axis], axes[axis].next, (void *)target);
        ts_anndata_mark(output, path, "string-array", "0.2.0");
        ts_anndata_mark(output, axes[axis].frame, "dataframe", "0.2.0");
        ts_output_text(output, axes[axis].frame, "_index", name);
        ts_output_texts(output, axes[axis].frame, "column-order", NULL, 0);
    }
    return TS_OK;
}

/* Whether a data frame's index has our checksum, which AnnData drops when it writes the file anew. */
static bool index_has_checksum(const ts_node *root, const char *path)
{
    ts_node frame = {0};
    ts_node index = {0};
    ts_buffer name = {0};
    ts_error absent;
    const bool found = !ts_node_open(&frame, root, path, &absent) &&
                       !ts_attribute_text(&frame, "_index", &name, &absent) &&
                       !ts_node_open(&index, &frame, name.data, &absent) && ts_attribute_exists(&index, "crc32");
    ts_buffer_free(&name);
    ts_node_close(&index);
    ts_node_close(&frame);
    return found;
}

ts_status ts_h5ad_check_whole(const ts_node *node, ts_error *error)
{
    static const char *const parts[] = {"X", "obs", "var"};
    if (!ts_attribute_is(node, "encoding-type", "anndata") ||
        !(index_has_checksum(node, "obs") || index_has_checksum(node, "var")))
        return TS_OK;
    for (int i = 0; i < TS_COUNT(parts); i++)
        if (!ts_node_has(node, parts[i]))
            return ts_fail(error, "%s: has no %s, so it is not as treeslice wrote it", node->name, parts[i]);
    return TS_OK;
}
