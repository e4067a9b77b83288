/* Opening the arrays that a layout names, and checking that they fit together. */
#include "io/tensor/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

ts_status ts_tensor_refuse_coordinate(const ts_tensor_shape *is, int axis, int64_t entry, int64_t coordinate,
                                      ts_error *error)
{
    return ts_fail(error,
                   "%s: entry %" PRId64 " has coordinate %" PRId64 " on axis %d, outside the shape, where that "
                   "axis has length %" PRId64,
                   is->index_name, entry, coordinate, axis, is->shape[axis]);
}

const char *ts_format_name(ts_format format)
{
    static const char *const names[] = {"coo", "csr", "csc", "dense"};
    return names[format];
}

static ts_status take_shape(ts_tensor_shape *is, int rank, const int64_t *shape, ts_error *error)
{
    is->rank = rank;
    for (int axis = 0; axis < rank; axis++) {
        if (shape[axis] < 0)
            return ts_fail(error, "%s: axis %d of its shape has length %" PRId64 ", which is negative", is->name, axis,
                           shape[axis]);
        is->shape[axis] = shape[axis];
    }
    return TS_OK;
}

static ts_status open_index(ts_tensor *tensor, const ts_description *description, int axis, int rank, ts_error *error)
{
    ts_array *index = &tensor->index[axis];
    if (ts_array_open_integers(index, &tensor->node, description->index[axis], rank, error))
        return TS_FAILED;
    tensor->is.index_type[axis] = index->type;
    memcpy(tensor->is.index_name, index->name, TS_MAX_NAME);
    return ts_array_check_stored(index, error);
}

static ts_status open_stacked(ts_tensor *tensor, const ts_description *description, ts_error *error)
{
    ts_tensor_shape *is = &tensor->is;
    const ts_array *index = tensor->index;
    if (open_index(tensor, description, 0, 2, error))
        return TS_FAILED;
    if (index->shape[0] < 1 || index->shape[0] > is->rank)
        return ts_fail(error, "%s: has %" PRId64 " rows, but the shape has %d axes; indices are [sparse_dim, nnz]%s",
                       index->name, index->shape[0], is->rank,
                       index->shape[1] >= 1 && index->shape[1] <= is->rank ? ", so transpose them" : "");
    is->sparse_dim = (int)index->shape[0];
    is->nnz = index->shape[1];
    for (int axis = 0; axis < is->sparse_dim; axis++)
        is->index_type[axis] = index->type;
    return TS_OK;
}

static ts_status open_rows(ts_tensor *tensor, int64_t count, int64_t period, ts_error *error)
{
    tensor->is.pointer_type = tensor->pointers.type;
    ts_rows *rows = tensor->packing.doubly ? &tensor->runs : &tensor->rows;
    *rows = (ts_rows){.array = &tensor->pointers,
                      .form = period >= 0 ? TS_ROWS_RESTARTING : TS_ROWS_OFFSETS,
                      .count = count,
                      .entries = tensor->is.nnz,
                      .period = ts_max(period, 0)};
    return ts_rows_open(rows, error);
}

static ts_status open_separate(ts_tensor *tensor, const ts_description *description, ts_error *error)
{
    ts_tensor_shape *is = &tensor->is;
    is->sparse_dim = description->sparse_dim;
    for (int axis = 0; axis < is->sparse_dim; axis++)
        if (open_index(tensor, description, axis, 1, error))
            return TS_FAILED;
    const ts_array *last = &tensor->index[is->order[is->sparse_dim - 1]];
    is->nnz = last->count;
    if (is->sparse_dim > 1)
        memcpy(is->index_name, is->name, TS_MAX_NAME);
    for (int level = tensor->packing.doubly; level < is->sparse_dim; level++) {
        const ts_array *index = &tensor->index[is->order[level]];
        if (index->count != is->nnz)
            return ts_fail(error, "%s: has length %" PRId64 ", but %s has %" PRId64, index->name, index->count,
                           last->name, is->nnz);
    }
    if (!tensor->packing.doubly)
        return TS_OK;
    if (ts_array_open_integers(&tensor->pointers, &tensor->node, description->pointers, 1, error))
        return TS_FAILED;
    return open_rows(tensor, tensor->index[is->order[0]].count, -1, error);
}

/* Arrays with room to spare hold as many entries as the last pointer says. */
static ts_status count_padded(ts_tensor *tensor, int64_t room, ts_error *error)
{
    const ts_array *pointers = &tensor->pointers;
    int64_t last = 0;
    if (pointers->count > 0 && ts_array_read(pointers, (ts_span){pointers->count - 1, 1}, TS_INT64, &last, error))
        return TS_FAILED;
    tensor->is.nnz = ts_clamp(last, 0, room);
    return TS_OK;
}

static ts_status open_compressed(ts_tensor *tensor, const ts_description *description, ts_error *error)
{
    ts_tensor_shape *is = &tensor->is;
    if (is->rank != 2 && is->rank != 3)
        return ts_fail(error, "%s: its shape has %d axes, but CSR and CSC have 2, or 3 for a batch", is->name,
                       is->rank);
    const int inner = ts_inner_axis(is);
    is->sparse_dim = 2;
    is->order[is->rank - 2] = ts_compressed_axis(is);
    is->order[is->rank - 1] = inner;
    if (ts_array_open_integers(&tensor->pointers, &tensor->node, description->pointers, is->rank == 2 ? 1 : -1, error))
        return TS_FAILED;
    is->index_type[inner] = tensor->pointers.type;
    if ((!description->padded || ts_node_has(&tensor->node, description->index[inner])) &&
        open_index(tensor, description, inner, is->rank == 2 ? 1 : -1, error))
        return TS_FAILED;
    is->nnz = tensor->index[inner].count;
    if (description->padded && count_padded(tensor, is->nnz, error))
        return TS_FAILED;
    const int64_t length = is->shape[ts_compressed_axis(is)];
    return open_rows(tensor, is->rank == 3 ? ts_size_multiply(is->shape[0], length) : length,
                     description->pointers_restart ? length : -1, error);
}

static void append_shape(ts_error *error, const int64_t *shape, int rank)
{
    for (int axis = 0; axis < rank; axis++)
        ts_error_append(error, "%s%" PRId64, axis == 0 ? "[" : ", ", shape[axis]);
    ts_error_append(error, rank > 0 ? "]" : "[]");
}

static ts_status check_values(const ts_tensor *tensor, const ts_description *description, ts_error *error)
{
    const ts_tensor_shape *is = &tensor->is;
    const ts_array *values = &tensor->values;
    int64_t needed[TS_MAX_RANK + 1] = {ts_size_multiply(is->nnz, tensor->packing.per_entry)};
    int rank = 1;
    if (tensor->packing.iso) {
        needed[0] = is->value_type.width / values->type.width;
    } else if (is->format == TS_COO && !description->flat) {
        needed[0] = is->nnz;
        for (int axis = is->sparse_dim; axis < is->rank; axis++)
            needed[rank++] = is->shape[axis];
    }
    if (rank > 1 ? values->rank == rank && memcmp(values->shape, needed, (size_t)rank * sizeof *needed) == 0
                 : values->count == needed[0] || (description->padded && values->count > needed[0]))
        return TS_OK;
    ts_error_set(error, TS_FAILED, "%s: has shape ", values->name);
    append_shape(error, values->shape, values->rank);
    ts_error_append(error, ", but %" PRId64 " entries of a tensor of shape ", is->nnz);
    append_shape(error, is->shape, is->rank);
    ts_error_append(error, " need ");
    append_shape(error, needed, rank);
    return TS_FAILED;
}

static ts_status open_values(ts_tensor *tensor, const ts_description *description, ts_error *error)
{
    ts_tensor_shape *is = &tensor->is;
    ts_array *values = &tensor->values;
    const ts_kind kind = description->value_kind;
    const int dense_from = ts_entry_axes(is);
    tensor->packing.per_entry = ts_size_product(is->shape + dense_from, is->rank - dense_from);
    if (description->padded && is->nnz == 0 && !ts_node_has(&tensor->node, description->values)) {
        is->value_type = kind == TS_BOOL ? (ts_type){TS_BOOL, 1, false} : TS_FLOAT64;
        return TS_OK;
    }
    if (ts_array_open(values, &tensor->node, *description->values ? description->values : NULL, error))
        return TS_FAILED;
    is->value_type = values->type;
    if (kind == TS_BOOL && values->type.width == 1) {
        is->value_type.kind = TS_BOOL;
    } else if (kind == TS_COMPLEX && values->type.kind == TS_FLOAT && values->type.width >= 4) {
        is->value_type = (ts_type){TS_COMPLEX, 2 * values->type.width, values->type.swapped};
        tensor->packing.per_entry = ts_size_multiply(tensor->packing.per_entry, 2);
    } else if (kind != TS_OPAQUE && kind != values->type.kind) {
        return ts_fail(error, "%s: holds %s, but is declared as %s", values->name, ts_type_name(values->type),
                       kind == TS_BOOL ? "bools of one byte" : "pairs of floats");
    }
    tensor->packing.iso = tensor->packing.iso && (is->nnz > 0 || values->count > 0); /* no entries need no value */
    if (description->rank > 0)
        return check_values(tensor, description, error);
    is->nnz = values->count;
    return take_shape(is, values->rank, values->shape, error);
}

/* Reads one scalar of the values' type, which may be stored as its two parts. */
static ts_status read_scalar(const ts_tensor *tensor, const ts_array *array, unsigned char *to, ts_error *error)
{
    const int width = tensor->is.value_type.width;
    if (width > TS_LARGEST_SCALAR || array->count * array->type.width != width ||
        !ts_array_same_type(array, &tensor->values))
        return ts_fail(error, "%s: must be one value of the tensor's type, %s", array->name,
                       ts_type_name(tensor->is.value_type));
    return ts_array_read(array, (ts_span){0, array->count}, array->type, to, error);
}

static ts_status read_fill(ts_tensor *tensor, const char *path, ts_error *error)
{
    ts_array fill = {0};
    tensor->has_fill = true;
    const bool failed =
        ts_array_open(&fill, &tensor->node, path, error) || read_scalar(tensor, &fill, tensor->fill, error);
    ts_array_close(&fill);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status open_coordinates(ts_tensor *tensor, const ts_description *description, ts_error *error)
{
    if (description->format == TS_DENSE) {
        tensor->is.nnz = ts_size_product(tensor->is.shape, tensor->is.rank);
        return TS_OK;
    }
    if (description->format != TS_COO)
        return open_compressed(tensor, description, error);
    return (tensor->packing.stacked ? open_stacked : open_separate)(tensor, description, error);
}

static ts_status check_count(const ts_tensor *tensor, int64_t said, ts_error *error)
{
    const ts_tensor_shape *is = &tensor->is;
    const int dense_from = ts_entry_axes(is);
    const int64_t scalars = ts_size_multiply(is->nnz, ts_size_product(is->shape + dense_from, is->rank - dense_from));
    if (scalars == INT64_MAX)
        return ts_fail(error, "%s: has more than 2^63 values", is->name);
    if (said >= 0 && said != scalars)
        return ts_fail(error, "%s: says that it stores %" PRId64 " values, but its arrays hold %" PRId64, is->name,
                       said, scalars);
    return TS_OK;
}

ts_status ts_tensor_open(ts_tensor *tensor, const ts_node *node, ts_error *error)
{
    const ts_known_layout *layout = ts_layout_of(node);
    if (!layout)
        return ts_fail(error, "%s: is not a tensor", node->name);
    ts_description description = {.assumed = tensor->assumed, .coalesced = -1, .stored_values = -1};
    for (int axis = 0; axis < TS_MAX_RANK; axis++)
        description.order[axis] = axis;
    if (ts_node_open(&tensor->node, node, ts_node_path(node), error) || layout->describe(&description, node, error))
        return TS_FAILED;

    tensor->layout = layout->written_as;
    tensor->origin = layout->name;
    tensor->coalesced = description.coalesced;
    tensor->packing = description.packing;
    tensor->is.format = description.format;
    memcpy(tensor->is.order, description.order, sizeof description.order);
    memcpy(tensor->is.name, node->name, TS_MAX_NAME);
    memcpy(tensor->is.index_name, node->name, TS_MAX_NAME);
    if (take_shape(&tensor->is, description.rank, description.shape, error) ||
        open_coordinates(tensor, &description, error) || open_values(tensor, &description, error) ||
        check_count(tensor, description.stored_values, error) ||
        (tensor->packing.iso && read_scalar(tensor, &tensor->values, tensor->packing.iso_value, error)))
        return TS_FAILED;
    return *description.fill ? read_fill(tensor, description.fill, error) : TS_OK;
}

void ts_tensor_close(ts_tensor *tensor)
{
    ts_rows_free(&tensor->rows);
    ts_array_close(&tensor->values);
    ts_array_close(&tensor->pointers);
    for (int axis = 0; axis < TS_MAX_RANK; axis++)
        ts_array_close(&tensor->index[axis]);
    ts_node_close(&tensor->node);
}

int64_t ts_tensor_chunk_bytes(const ts_tensor *tensor)
{
    int64_t bytes = tensor->values.band_bytes;
    for (int axis = 0; axis < TS_MAX_RANK; axis++)
        bytes = ts_max(bytes, tensor->index[axis].chunk_bytes);
    return bytes;
}
