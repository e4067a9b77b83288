#include "io/tensor/h5ad.h"

#include "io/hdf5/attribute.h"
#include "io/hdf5/find.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static ts_status next_names(const ts_tensor_target *target, int axis, ts_span span, ts_buffer *text, ts_error *error)
{
    for (int64_t place = span.first; place < span.first + span.count; place++) {
        char digits[24];
        const int64_t position = target->selection ? ts_axis_at(&target->selection->axis[axis], place) : place;
        if (ts_buffer_append(text, digits, snprintf(digits, sizeof digits, "%" PRId64, position) + 1, error))
            return TS_FAILED;
    }
    return TS_OK;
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

ts_status ts_h5ad_check_output(const ts_output *output, int layout, ts_error *error)
{
    const char *file = ts_output_file(output);
    if (layout >= 0 && layout != TS_ANNDATA)
        return ts_invalid(
            error, "%s: an .h5ad has AnnData's layout; leave out " TS_PARAM(layout) ", or give it another name", file);
    if (strcmp(ts_output_path(output), "/") != 0)
        return ts_invalid(error, "%s: an .h5ad always has its matrix at /X; leave out the path", file);
    return TS_OK;
}

ts_status ts_h5ad_check_length(const ts_output *output, int64_t length, ts_error *error)
{
    if (length > INT32_MAX)
        return ts_fail(error, "%s: an .h5ad names every row and column, and %" PRId64 " is past the limit of 2^31 - 1",
                       ts_output_file(output), length);
    return TS_OK;
}

ts_status ts_h5ad_declare(ts_output *output, const ts_tensor_target *target, ts_error *error)
{
    static const struct {
        const char *frame, *index;
        ts_string_source *next;
    } axes[] = {{"obs", "obs/_index", next_row_names}, {"var", "var/_index", next_column_names}};
    ts_anndata_mark(output, "", "anndata", "0.1.0");
    for (int axis = 0; axis < 2; axis++) {
        if (ts_h5ad_check_length(output, target->spec.shape[axis], error))
            return TS_FAILED;
        const char *path = axes[axis].index;
        ts_output_strings(output, path, target->spec.shape[axis], axes[axis].next, (void *)target);
        ts_anndata_mark(output, path, "string-array", "0.2.0");
        ts_anndata_mark(output, axes[axis].frame, "dataframe", "0.2.0");
        ts_output_text(output, axes[axis].frame, "_index", "_index");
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
    for (int i = ts_attribute_exists(node, "treeslice_without_x"); i < TS_COUNT(parts); i++)
        if (!ts_node_has(node, parts[i]))
            return ts_fail(error, "%s: has no %s, so it is not as treeslice wrote it", node->name, parts[i]);
    return TS_OK;
}
