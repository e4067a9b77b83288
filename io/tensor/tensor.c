/* Opening the arrays that a layout names, and checking that they fit together. */
#include "io/tensor/tensor.h"

#include <inttypes.h>
#include <string.h>

static ts_status take_shape(ts_tensor_spec *spec, int rank, const int64_t *shape, ts_error *error)
{
    spec->rank = rank;
    for (int axis = 0; axis < rank; axis++) {
        if (shape[axis] < 0)
            return ts_fail(error, "%s: axis %d of its shape has length %" PRId64 ", which is negative", spec->name,
                           axis, shape[axis]);
        spec->shape[axis] = shape[axis];
    }
    return TS_OK;
}

/* Unless the layout has opened it. */
static ts_status open_array(ts_tensor *tensor, ts_array *array, const char *path, ts_error *error)
{
    return array->storage ? TS_OK : ts_array_open(array, &tensor->node, *path ? path : NULL, error);
}

static ts_status open_integers(ts_tensor *tensor, ts_array *array, const char *path, int rank, ts_error *error)
{
    if (open_array(tensor, array, path, error) || ts_array_check_integers(array, error))
        return TS_FAILED;
    if (rank >= 0 && array->rank != rank)
        return ts_fail(error, "%s: has %d axes, not %d", array->name, array->rank, rank);
    return TS_OK;
}

static ts_status open_index(ts_tensor *tensor, const ts_description *description, int axis, int rank, ts_error *error)
{
    ts_array *index = &tensor->index[axis];
    if (open_integers(tensor, index, description->index[axis], rank, error))
        return TS_FAILED;
    tensor->spec.index_type[axis] = index->type;
    memcpy(tensor->spec.index_name, index->name, TS_MAX_NAME);
    return ts_array_check_stored(index, error);
}

static ts_status open_stacked(ts_tensor *tensor, const ts_description *description, ts_error *error)
{
    ts_tensor_spec *spec = &tensor->spec;
    const ts_array *index = tensor->index;
    if (open_index(tensor, description, 0, 2, error))
        return TS_FAILED;
    if (index->shape[0] < 1 || index->shape[0] > spec->rank)
        return ts_fail(error, "%s: has %" PRId64 " rows, but the shape has %d axes; indices are [sparse_dim, nnz]%s",
                       index->name, index->shape[0], spec->rank,
                       index->shape[1] >= 1 && index->shape[1] <= spec->rank ? ", so transpose them" : "");
    spec->sparse_dim = (int)index->shape[0];
    spec->nnz = index->shape[1];
    for (int axis = 0; axis < spec->sparse_dim; axis++)
        spec->index_type[axis] = index->type;
    return TS_OK;
}

static ts_status open_rows(ts_tensor *tensor, int64_t count, int64_t period, ts_error *error)
{
    tensor->spec.pointer_type = tensor->pointers.type;
    ts_rows *rows = tensor->packing.doubly ? &tensor->runs : &tensor->rows;
    *rows = (ts_rows){.array = &tensor->pointers,
                      .form = period >= 0 ? TS_ROWS_RESTARTING : TS_ROWS_OFFSETS,
                      .count = count,
                      .entries = tensor->spec.nnz,
                      .period = ts_max(period, 0)};
    return ts_rows_open(rows, error);
}

/* An entry's run is found by bisection, which pointers that decrease anywhere would lead astray. */
static ts_status check_runs(const ts_rows *runs, ts_error *error)
{
    int64_t offsets[8192 + 1];
    for (int64_t first = 0, count; first < runs->count; first += count) {
        count = ts_min(TS_COUNT(offsets) - 1, runs->count - first);
        if (ts_rows_offsets(runs, (ts_span){first, count}, offsets, error))
            return TS_FAILED;
    }
    return TS_OK;
}

static ts_status open_separate(ts_tensor *tensor, const ts_description *description, ts_error *error)
{
    ts_tensor_spec *spec = &tensor->spec;
    spec->sparse_dim = description->sparse_dim;
    for (int axis = 0; axis < spec->sparse_dim; axis++)
        if (open_index(tensor, description, axis, 1, error))
            return TS_FAILED;
    const ts_array *last = &tensor->index[spec->order[spec->sparse_dim - 1]];
    spec->nnz = last->count;
    if (spec->sparse_dim > 1)
        memcpy(spec->index_name, spec->name, TS_MAX_NAME);
    for (int level = tensor->packing.doubly; level < spec->sparse_dim; level++) {
        const ts_array *index = &tensor->index[spec->order[level]];
        if (index->count != spec->nnz)
            return ts_fail(error, "%s: has length %" PRId64 ", but %s has %" PRId64, index->name, index->count,
                           last->name, spec->nnz);
    }
    if (!tensor->packing.doubly)
        return TS_OK;
    if (open_integers(tensor, &tensor->pointers, description->pointers, 1, error))
        return TS_FAILED;
    return open_rows(tensor, tensor->index[spec->order[0]].count, -1, error) ? TS_FAILED
                                                                             : check_runs(&tensor->runs, error);
}

/* Arrays with room to spare hold as many entries as the last pointer says. */
static ts_status count_padded(ts_tensor *tensor, int64_t room, ts_error *error)
{
    const ts_array *pointers = &tensor->pointers;
    int64_t last = 0;
    if (pointers->count > 0 && ts_array_read(pointers, (ts_span){pointers->count - 1, 1}, TS_INT64, &last, error))
        return TS_FAILED;
    tensor->spec.nnz = ts_clamp(last, 0, room);
    return TS_OK;
}

static ts_status open_compressed(ts_tensor *tensor, const ts_description *description, ts_error *error)
{
    ts_tensor_spec *spec = &tensor->spec;
    if (spec->rank != 2 && spec->rank != 3)
        return ts_fail(error, "%s: its shape has %d axes, but CSR and CSC have 2, or 3 for a batch", spec->name,
                       spec->rank);
    const int inner = ts_inner_axis(spec);
    spec->sparse_dim = 2;
    spec->order[spec->rank - 2] = ts_compressed_axis(spec);
    spec->order[spec->rank - 1] = inner;
    if (open_integers(tensor, &tensor->pointers, description->pointers, spec->rank == 2 ? 1 : -1, error))
        return TS_FAILED;
    spec->index_type[inner] = tensor->pointers.type;
    if ((!description->padded || ts_node_has(&tensor->node, description->index[inner])) &&
        open_index(tensor, description, inner, spec->rank == 2 ? 1 : -1, error))
        return TS_FAILED;
    spec->nnz = tensor->index[inner].count;
    if (description->padded && count_padded(tensor, spec->nnz, error))
        return TS_FAILED;
    const int64_t length = spec->shape[ts_compressed_axis(spec)];
    return open_rows(tensor, spec->rank == 3 ? ts_size_multiply(spec->shape[0], length) : length,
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
    const ts_tensor_spec *spec = &tensor->spec;
    const ts_array *values = &tensor->values;
    int64_t needed[TS_MAX_RANK + 1] = {ts_size_multiply(spec->nnz, tensor->packing.per_entry)};
    int rank = 1;
    if (tensor->packing.iso) {
        needed[0] = spec->value_type.width / values->type.width;
    } else if (spec->format == TS_COO && !description->flat) {
        needed[0] = spec->nnz;
        for (int axis = spec->sparse_dim; axis < spec->rank; axis++)
            needed[rank++] = spec->shape[axis];
    }
    if (rank > 1 ? values->rank == rank && memcmp(values->shape, needed, (size_t)rank * sizeof *needed) == 0
                 : values->count == needed[0] || (description->padded && values->count > needed[0]))
        return TS_OK;
    ts_error_set(error, TS_FAILED, "%s: has shape ", values->name);
    append_shape(error, values->shape, values->rank);
    ts_error_append(error, ", but %" PRId64 " entries of a tensor of shape ", spec->nnz);
    append_shape(error, spec->shape, spec->rank);
    ts_error_append(error, " need ");
    append_shape(error, needed, rank);
    return TS_FAILED;
}

static int64_t scalars_per_entry(const ts_tensor_spec *spec)
{
    return ts_size_product(spec->shape + ts_entry_axes(spec), spec->rank - ts_entry_axes(spec));
}

static ts_status open_values(ts_tensor *tensor, const ts_description *description, ts_error *error)
{
    ts_tensor_spec *spec = &tensor->spec;
    ts_array *values = &tensor->values;
    const ts_kind kind = description->value_kind;
    tensor->packing.per_entry = scalars_per_entry(spec);
    if (description->padded && spec->nnz == 0 && !ts_node_has(&tensor->node, description->values)) {
        spec->value_type = kind == TS_BOOL ? (ts_type){TS_BOOL, 1, false} : TS_FLOAT64;
        return TS_OK;
    }
    if (open_array(tensor, values, description->values, error))
        return TS_FAILED;
    spec->value_type = values->type;
    if (kind == TS_BOOL && values->type.width == 1) {
        spec->value_type.kind = TS_BOOL;
    } else if (kind == TS_COMPLEX && values->type.kind == TS_FLOAT && values->type.width >= 4) {
        spec->value_type = (ts_type){TS_COMPLEX, 2 * values->type.width, values->type.swapped};
        tensor->packing.per_entry = ts_size_multiply(tensor->packing.per_entry, 2);
    } else if (kind != TS_OPAQUE && kind != values->type.kind) {
        return ts_fail(error, "%s: holds %s, but is declared as %s", values->name, ts_type_name(values->type),
                       kind == TS_BOOL ? "bools of one byte" : "pairs of floats");
    }
    tensor->packing.iso = tensor->packing.iso && (spec->nnz > 0 || values->count > 0); /* no entries need no value */
    if (description->rank > 0)
        return check_values(tensor, description, error);
    spec->nnz = values->count;
    return take_shape(spec, values->rank, values->shape, error);
}

/* Reads one scalar of the values' type, which may be stored as its two parts. */
static ts_status read_scalar(const ts_tensor *tensor, const ts_array *array, unsigned char *to, ts_error *error)
{
    const int width = tensor->spec.value_type.width;
    if (width > TS_LARGEST_SCALAR || array->count * array->type.width != width ||
        !ts_array_same_type(array, &tensor->values))
        return ts_fail(error, "%s: must be one value of the tensor's type, %s", array->name,
                       ts_type_name(tensor->spec.value_type));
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
        tensor->spec.nnz = ts_size_product(tensor->spec.shape, tensor->spec.rank);
        return TS_OK;
    }
    if (description->format != TS_COO)
        return open_compressed(tensor, description, error);
    return (tensor->packing.stacked ? open_stacked : open_separate)(tensor, description, error);
}

static ts_status check_count(const ts_tensor *tensor, int64_t said, ts_error *error)
{
    const ts_tensor_spec *spec = &tensor->spec;
    const int64_t scalars = ts_size_multiply(spec->nnz, scalars_per_entry(spec));
    if (scalars == INT64_MAX)
        return ts_fail(error, "%s: has more than 2^63 values", spec->name);
    if (said >= 0 && said != scalars)
        return ts_fail(error, "%s: says that it stores %" PRId64 " values, but its arrays hold %" PRId64, spec->name,
                       said, scalars);
    return TS_OK;
}

ts_status ts_tensor_open(ts_tensor *tensor, const ts_node *node, ts_error *error)
{
    const ts_known_layout *layout = ts_layout_of(node);
    if (!layout)
        return ts_fail(error, "%s: is not a tensor", node->name);
    ts_description description = {.assumed = tensor->assumed,
                                  .opened = {&tensor->values, &tensor->pointers, tensor->index},
                                  .coalesced = -1,
                                  .stored_values = -1};
    for (int axis = 0; axis < TS_MAX_RANK; axis++)
        description.order[axis] = axis;
    if (!ts_node_is_hdf5(node))
        tensor->node = *node;
    if ((ts_node_is_hdf5(node) && ts_node_open(&tensor->node, node, ts_node_path(node), error)) ||
        layout->describe(&description, node, error))
        return TS_FAILED;

    tensor->layout = layout->written_as;
    tensor->origin = layout->name;
    tensor->coalesced = description.coalesced;
    tensor->packing = description.packing;
    tensor->spec.format = description.format;
    memcpy(tensor->spec.order, description.order, sizeof description.order);
    memcpy(tensor->spec.name, node->name, TS_MAX_NAME);
    memcpy(tensor->spec.index_name, node->name, TS_MAX_NAME);
    if (take_shape(&tensor->spec, description.rank, description.shape, error) ||
        open_coordinates(tensor, &description, error) || open_values(tensor, &description, error) ||
        check_count(tensor, description.stored_values, error) || ts_array_check_stored(&tensor->values, error) ||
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
