#include "app/jobs/verify/checks.h"

#include "core/sample/validate.h"
#include "io/hdf5/attribute.h"

#include <inttypes.h>

typedef struct {
    ts_buffer items, out, labels, mask, coords, seen;
} row_buffers;

/* Starts zeroed. An array that the file lacks has a NULL `storage`. */
typedef struct {
    const ts_node *node;
    ts_array out, labels, mask, items, coords;
    ts_buffer column_layer, column_label;
    ts_sample_validator validator;
} samples;

/* Opens a dataset that has as many rows as `out` and, if `whole_shape`, as many columns. */
static ts_status open_sibling(ts_array *array, const samples *file, const char *path, int rank, bool whole_shape,
                              ts_error *error)
{
    if (ts_array_open_integers(array, file->node, path, rank, error))
        return TS_FAILED;
    for (int axis = 0; axis <= whole_shape; axis++)
        if (array->shape[axis] != file->out.shape[axis])
            return ts_fail(error, "%s: has %" PRId64 " %s, but %s has %" PRId64, array->name, array->shape[axis],
                           axis ? "columns" : "rows", file->out.name, file->out.shape[axis]);
    return ts_array_check_stored(array, error);
}

static ts_status load_columns(const samples *file, const char *path, ts_buffer *to, ts_error *error)
{
    ts_array array = {0};
    bool failed = ts_array_open_integers(&array, file->node, path, 1, error);
    if (!failed && array.count != file->out.shape[1])
        failed = ts_fail(error, "%s: has length %" PRId64 ", but %s has %" PRId64 " columns", array.name, array.count,
                         file->out.name, file->out.shape[1]);
    failed = failed || ts_array_load(&array, TS_INT64, to, error);
    ts_array_close(&array);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status open_samples(samples *file, ts_error *error)
{
    const ts_node *node = file->node;
    const bool compact = !ts_node_has(node, "labels") && !ts_node_has(node, "mask");
    if (ts_array_open_integers(&file->out, node, "out", 2, error) || ts_array_check_stored(&file->out, error) ||
        open_sibling(&file->items, file, "items", 1, false, error) ||
        (!compact && (open_sibling(&file->labels, file, "labels", 2, true, error) ||
                      open_sibling(&file->mask, file, "mask", 2, true, error))) ||
        (ts_node_has(node, "coords") && open_sibling(&file->coords, file, "coords", 2, false, error)) ||
        load_columns(file, "column_layer", &file->column_layer, error) ||
        load_columns(file, "column_label", &file->column_label, error))
        return TS_FAILED;
    file->validator = (ts_sample_validator){file->out.shape[1], file->column_layer.data, file->column_label.data};
    return TS_OK;
}

static void close_samples(samples *file)
{
    ts_array_close(&file->out);
    ts_array_close(&file->labels);
    ts_array_close(&file->mask);
    ts_array_close(&file->items);
    ts_array_close(&file->coords);
    ts_buffer_free(&file->column_layer);
    ts_buffer_free(&file->column_label);
    ts_sample_validator_free(&file->validator);
}

static ts_status take_tree(samples *file, const ts_tree *tree, ts_error *error)
{
    int64_t fingerprint = tree->fingerprint;
    int64_t weighted = false;
    if (ts_attribute_integer(file->node, "tree_fingerprint", &fingerprint, error) ||
        ts_attribute_integer(file->node, "weighted", &weighted, error))
        return TS_FAILED;
    if (fingerprint != tree->fingerprint)
        return ts_fail(error, "%s: was drawn from another tree: its tree_fingerprint is %" PRId64 ", not %" PRIu32,
                       file->node->name, fingerprint, tree->fingerprint);
    if (weighted && !tree->weights)
        return ts_fail(error, "%s: was drawn by weight, but this tree has no weights", file->node->name);
    return ts_sample_validator_take_tree(&file->validator, tree, weighted, error);
}

static ts_status check_rows(void *context, ts_span rows, void *buffers, ts_error *error)
{
    row_buffers *work = buffers;
    const samples *file = context;
    const ts_span slots = {rows.first * file->validator.width, rows.count * file->validator.width};
    if (ts_verify_read(&file->items, rows, &work->items, error) || ts_verify_read(&file->out, slots, &work->out, error))
        return TS_FAILED;
    if (file->mask.storage && (ts_verify_read(&file->labels, slots, &work->labels, error) ||
                               ts_verify_read(&file->mask, slots, &work->mask, error)))
        return TS_FAILED;
    const int64_t axes = file->coords.shape[1];
    if (file->coords.storage &&
        ts_verify_read(&file->coords, (ts_span){rows.first * axes, rows.count * axes}, &work->coords, error))
        return TS_FAILED;
    const ts_sample_view block = {.rows = rows,
                                  .items = work->items.data,
                                  .out = work->out.data,
                                  .labels = work->labels.data,
                                  .mask = work->mask.data,
                                  .coords = work->coords.data,
                                  .axes = axes};
    if (ts_check_sample_rows(&file->validator, &block, &work->seen, error))
        return ts_error_at(error, "%s", file->out.name);
    return TS_OK;
}

static ts_status check_counts(const samples *file, ts_error *error)
{
    if (!ts_attribute_exists(file->node, "negatives"))
        return TS_OK;
    int64_t negatives[TS_MAX_LAYERS];
    int64_t start_layer = 1;
    int layers;
    if (ts_attribute_integers(file->node, "negatives", negatives, TS_COUNT(negatives), &layers, error) ||
        ts_attribute_integer(file->node, "start_layer", &start_layer, error))
        return TS_FAILED;
    if (ts_check_sample_counts(&file->validator, negatives, layers, start_layer, error))
        return ts_error_at(error, "%s", file->node->name);
    return TS_OK;
}

static ts_status check_samples(samples *file, ts_error *error)
{
    if (ts_check_sample_columns(&file->validator, error))
        return ts_error_at(error, "%s", file->node->name);
    if (check_counts(file, error))
        return TS_FAILED;
    const int64_t slots = ts_verify_block(file->out.chunk_bytes, file->out.type);
    return ts_parallel_try(file->out.shape[0], ts_divide_up(slots, ts_max(file->validator.width, 1)), check_rows, file,
                           error);
}

ts_status ts_verify_samples(const ts_node *node, const ts_tree *tree, ts_error *error)
{
    samples file = {.node = node};
    const bool failed = open_samples(&file, error) || (tree && take_tree(&file, tree, error)) ||
                        check_samples(&file, error) || ts_verify_carried_levels(node, "out", error);
    close_samples(&file);
    return failed ? TS_FAILED : TS_OK;
}
