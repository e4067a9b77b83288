#include "io/tensor/declare.h"

#include "io/tensor/binsparse.h"
#include "io/tensor/h5ad.h"
#include "io/tensor/sort.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool has_fill(const ts_tensor_target *target)
{
    return target->source && target->source->has_fill;
}

static ts_dataset values_of(const ts_tensor_target *target, const char *path)
{
    const ts_tensor_spec *spec = &target->spec;
    const ts_tensor *source = target->source;
    ts_dataset values = {.path = path, .type = spec->value_type, .bounded = spec->format != TS_DENSE && !target->exact};
    if (spec->format != TS_DENSE)
        values.shape[values.rank++] = spec->nnz;
    for (int axis = spec->rank - ts_dense_dim(spec); axis < spec->rank; axis++)
        values.shape[values.rank++] = spec->shape[axis];
    if (source && ts_type_equal(source->values.type, values.type) &&
        (values.type.kind == TS_OPAQUE || (source->layout == TS_PLAIN && target->layout == TS_PLAIN)))
        values.file_type = ts_array_file_type(&source->values);
    return values;
}

static void declare_index(ts_output *output, const ts_tensor_target *target, const char *path, int axis,
                          ts_tensor_columns *columns)
{
    const ts_tensor_spec *spec = &target->spec;
    ts_dataset index = {
        .path = path, .type = spec->index_type[axis], .rank = 1, .shape = {spec->nnz}, .bounded = !target->exact};
    index.computed = columns->index_type[axis] = ts_type_working(index.type);
    columns->index[axis] = ts_output_stream(output, &index);
}

static void declare_pointers(ts_output *output, const ts_tensor_spec *spec, const char *path,
                             ts_tensor_columns *columns)
{
    const int64_t matrices = spec->rank == 3 ? spec->shape[0] : 1;
    const int64_t rows = ts_size_multiply(matrices, spec->shape[ts_compressed_axis(spec)]);
    ts_dataset pointers = {.path = path, .type = spec->pointer_type, .computed = TS_INT64, .rank = 1};
    pointers.offsets = !columns->pointers_restart;
    pointers.shape[0] = ts_size_add(rows, columns->pointers_restart ? matrices : 1);
    columns->pointers = ts_output_stream(output, &pointers);
}

static void declare_stacked(ts_output *output, const ts_tensor_target *target, ts_tensor_columns *columns)
{
    const ts_tensor_spec *spec = &target->spec;
    ts_dataset indices = {
        .path = "indices", .type = spec->index_type[0], .rank = 2, .bounded = !target->exact, .striped = true};
    indices.shape[0] = spec->sparse_dim;
    indices.shape[1] = spec->nnz;
    for (int axis = 1; axis < spec->sparse_dim; axis++)
        if (!ts_type_equal(spec->index_type[axis], indices.type)) {
            const bool narrow =
                ts_type_working(indices.type).width == 4 && ts_type_working(spec->index_type[axis]).width == 4;
            indices.type = narrow ? TS_INT32 : TS_INT64;
        }
    indices.computed = ts_type_working(indices.type);
    const int first = ts_output_stream(output, &indices);
    for (int axis = 0; axis < spec->sparse_dim; axis++) {
        columns->index[axis] = first + axis;
        columns->index_type[axis] = indices.computed;
    }
}

static void declare_plain(ts_output *output, const ts_tensor_target *target, ts_tensor_columns *columns)
{
    const ts_tensor_spec *spec = &target->spec;
    ts_dataset values = values_of(target, "values");
    columns->values = ts_output_stream(output, &values);
    if (spec->format == TS_DENSE)
        return;
    ts_output_integers(output, "", "shape", spec->shape, spec->rank);
    if (has_fill(target))
        ts_output_array(output, &(ts_dataset){.path = "fill_value", .type = values.type, .file_type = values.file_type},
                        target->source->fill);
    if (ts_is_compressed(spec)) {
        columns->pointers_restart = spec->rank == 3;
        declare_index(output, target, spec->format == TS_CSR ? "cols" : "rows", ts_inner_axis(spec), columns);
        declare_pointers(output, spec, spec->format == TS_CSR ? "crows" : "ccols", columns);
        return;
    }
    declare_stacked(output, target, columns);
}

static ts_status check_anndata(const ts_tensor_target *target, bool whole_file, ts_error *error)
{
    static const unsigned char zero[TS_LARGEST_SCALAR];
    const ts_tensor_spec *spec = &target->spec;
    if (spec->format == TS_COO || (spec->rank != 2 && (whole_file || spec->format != TS_DENSE)))
        return ts_fail(error, "%s: has %d axes, %d of them dense, but AnnData holds only matrices; use another layout",
                       spec->name, spec->rank, ts_dense_dim(spec));
    if (spec->format != TS_DENSE && has_fill(target) && memcmp(target->source->fill, zero, sizeof zero) != 0)
        return ts_fail(error, "%s: has a fill value that is not 0, which AnnData cannot hold; use another layout",
                       spec->name);
    return TS_OK;
}

static const char *join(char *path, size_t size, const char *group, const char *name)
{
    snprintf(path, size, "%s%s%s", group, *group ? "/" : "", name);
    return path;
}

static ts_status declare_anndata(ts_output *output, const ts_tensor_target *target, ts_tensor_columns *columns,
                                 ts_error *error)
{
    const ts_tensor_spec *spec = &target->spec;
    const bool whole_file = ts_is_h5ad_name(ts_output_file(output));
    const char *matrix = target->element            ? target->element
                         : whole_file               ? "X"
                         : spec->format == TS_DENSE ? "values"
                                                    : "";
    if (check_anndata(target, whole_file && !target->element, error))
        return TS_FAILED;
    char path[TS_MAX_NAME + 16];
    ts_dataset values = values_of(target, spec->format == TS_DENSE ? matrix : join(path, sizeof path, matrix, "data"));
    /* SciPy takes no other byte order, so a matrix that becomes AnnData's gets this machine's. */
    if (values.type.kind != TS_COMPLEX && target->source && strcmp(target->source->origin, "anndata") != 0) {
        values.computed = values.type;
        values.type.swapped = values.type.swapped && values.type.kind == TS_FLOAT && values.type.width == 2;
    }
    columns->values = ts_output_stream(output, &values);
    if (spec->format == TS_DENSE) {
        ts_anndata_mark(output, matrix, "array", "0.2.0");
    } else {
        declare_index(output, target, join(path, sizeof path, matrix, "indices"), ts_inner_axis(spec), columns);
        declare_pointers(output, spec, join(path, sizeof path, matrix, "indptr"), columns);
        ts_anndata_mark(output, matrix, spec->format == TS_CSR ? "csr_matrix" : "csc_matrix", "0.1.0");
        ts_output_integers(output, matrix, "shape", spec->shape, 2);
    }
    return TS_OK;
}

/* Binsparse stores a complex number as its two parts, and a bool as a byte. */
static ts_type binsparse_element(ts_type type)
{
    return type.kind == TS_COMPLEX ? (ts_type){TS_FLOAT, type.width / 2, type.swapped}
           : type.kind == TS_BOOL  ? TS_UINT8
                                   : type;
}

static ts_status declare_binsparse(ts_output *output, const ts_tensor_target *target, ts_tensor_columns *columns,
                                   ts_error *error)
{
    const ts_tensor_spec *spec = &target->spec;
    const ts_type element = binsparse_element(spec->value_type);
    if (element.kind == TS_OPAQUE || (element.kind == TS_FLOAT && element.width == 2))
        return ts_fail(error, "%s: Binsparse has no type for its %s values; use another layout", spec->name,
                       ts_type_name(element));
    if (spec->rank == 0)
        return ts_fail(error, "%s: Binsparse cannot hold a scalar; use another layout", spec->name);
    char name[TS_ARRAY_NAME];
    const int end = ts_is_compressed(spec) ? spec->rank : spec->sparse_dim;
    for (int level = ts_is_compressed(spec) ? end - 1 : 0; level < end; level++) {
        ts_binsparse_index_name(name, level);
        declare_index(output, target, name, spec->order[level], columns);
    }
    if (ts_is_compressed(spec)) {
        ts_binsparse_pointers_name(name, spec->rank - 1);
        declare_pointers(output, spec, name, columns);
    }
    const int parts = spec->value_type.width / element.width;
    const ts_dataset shaped = values_of(target, "values");
    ts_dataset flat = {.path = "values", .type = element, .rank = 1, .bounded = shaped.bounded};
    flat.shape[0] = ts_size_multiply(ts_size_product(shaped.shape, shaped.rank), parts);
    columns->values = ts_output_stream(output, &flat);
    if (has_fill(target))
        ts_output_vector(output, "fill_value", element, parts, target->source->fill);
    return TS_OK;
}

/* The target with the types and the order of axes that its file gets. */
static ts_tensor_target as_written(const ts_tensor_target *target)
{
    ts_tensor_target written = *target;
    ts_tensor_spec *spec = &written.spec;
    for (int axis = 0; target->transposed && axis < 2; axis++) {
        spec->format = target->spec.format == TS_CSR ? TS_CSC : TS_CSR;
        spec->shape[axis] = target->spec.shape[!axis];
        spec->index_type[axis] = target->spec.index_type[!axis];
    }
    bool ordered = false;
    for (int axis = 0; axis < spec->rank; axis++)
        ordered = ordered || spec->order[axis] != 0;
    for (int axis = 0; axis < spec->rank && !ordered; axis++)
        spec->order[axis] = axis;
    if (!ts_is_compressed(spec))
        return written;
    spec->order[spec->rank - 2] = ts_compressed_axis(spec);
    spec->order[spec->rank - 1] = ts_inner_axis(spec);
    /* AnnData's slicing subtracts pointers, and fails on unsigned ones. SciPy takes no uint64 as an index. */
    ts_type *index = &spec->index_type[ts_inner_axis(spec)];
    if (target->layout == TS_ANNDATA && index->kind == TS_UNSIGNED && index->width == 8)
        *index = TS_INT64;
    if (target->layout == TS_ANNDATA && spec->pointer_type.kind == TS_UNSIGNED)
        spec->pointer_type = ts_type_working(spec->pointer_type);
    spec->pointer_type = ts_type_holding(spec->pointer_type, spec->nnz);
    return written;
}

ts_status ts_tensor_declare(ts_output *output, const ts_tensor_target *target, ts_tensor_columns *columns,
                            ts_error *error)
{
    const ts_tensor_target written = as_written(target);
    const bool h5ad = target->layout == TS_ANNDATA && ts_is_h5ad_name(ts_output_file(output));
    *columns = (ts_tensor_columns){0};
    ts_output_kind(output, target->element ? target->element : h5ad ? "X" : "", "tensor");
    if (target->layout == TS_BINSPARSE)
        return declare_binsparse(output, &written, columns, error);
    if (target->layout == TS_PLAIN) {
        declare_plain(output, &written, columns);
        return TS_OK;
    }
    if (declare_anndata(output, &written, columns, error))
        return TS_FAILED;
    if (target->transposed) {
        const int inner = ts_inner_axis(&written.spec);
        columns->index[!inner] = columns->index[inner];
        columns->index_type[!inner] = columns->index_type[inner];
    }
    return h5ad && !target->element ? ts_h5ad_declare(output, target, error) : TS_OK;
}

ts_status ts_tensor_finish(ts_output *output, const ts_tensor_target *target, const ts_tensor_columns *columns,
                           ts_error *error)
{
    const ts_tensor_target written = as_written(target);
    if (target->layout == TS_PLAIN && target->spec.format == TS_COO && target->coalesced >= 0) {
        bool row_major = true;
        for (int axis = 0; axis < written.spec.sparse_dim; axis++)
            row_major = row_major && written.spec.order[axis] == axis;
        ts_output_flag(output, "", "coalesced", target->coalesced && row_major);
    }
    if (target->layout != TS_BINSPARSE)
        return TS_OK;
    const int parts = target->spec.value_type.kind == TS_COMPLEX ? 2 : 1;
    return ts_binsparse_declare_descriptor(output, &written.spec, ts_output_count(output, columns->values) / parts,
                                           has_fill(target), error);
}

static ts_status compress(ts_tensor *tensor, const int64_t *written, ts_error *error)
{
    const ts_tensor_spec *spec = &tensor->spec;
    const int outer = spec->order[0];
    if (written[outer] > UINT32_MAX)
        return ts_fail(error,
                       "%s: AnnData needs a pointer for each of the %" PRId64
                       " positions of axis %d, and the limit is 2^32 - 1; select fewer, or use another layout",
                       spec->name, written[outer], outer);
    return ts_tensor_compress(tensor, error);
}

ts_status ts_tensor_choose_layout(ts_tensor *tensor, const int64_t *shape, const ts_output *output, int asked,
                                  ts_layout *layout, ts_error *error)
{
    const char *file = ts_output_file(output);
    *layout = asked < 0 ? tensor->layout : (ts_layout)asked;
    if (ts_is_h5ad_name(file)) {
        if (ts_h5ad_check_output(output, asked, error))
            return TS_INVALID;
        *layout = TS_ANNDATA;
    }
    const ts_tensor_spec *spec = &tensor->spec;
    if (*layout != TS_PLAIN && spec->format == TS_COO && spec->nnz > 0 && !ts_node_is_hdf5(&tensor->node) &&
        ts_tensor_sort(tensor, error))
        return TS_FAILED;
    return *layout == TS_ANNDATA && spec->format == TS_COO && spec->rank == 2 && spec->sparse_dim == 2
               ? compress(tensor, shape, error)
               : TS_OK;
}
