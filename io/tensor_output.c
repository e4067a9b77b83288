/* Declaring a tensor's datasets and attributes in each layout that is written. */
#include "io/layout.h"

#include <inttypes.h>
#include <string.h>

/* Binsparse has no complex or bool datasets: it stores their parts, and bytes. */
static int stream_values(ts_output *output, const ts_tensor_target *target, const char *path)
{
    const ts_tensor_shape *is = &target->is;
    const ts_tensor *source = target->source;
    ts_dataset values = {.path = path, .type = is->value_type, .bounded = is->format != TS_DENSE};
    if (values.bounded)
        values.shape[values.rank++] = is->nnz;
    for (int axis = is->format == TS_DENSE ? 0
                    : is->format == TS_COO ? is->sparse_dim
                                           : is->rank;
         axis < is->rank; axis++)
        values.shape[values.rank++] = is->shape[axis];
    if (source && ts_type_equal(source->values.type, values.type) &&
        (values.type.kind == TS_OPAQUE || (source->layout == TS_PLAIN && target->layout == TS_PLAIN)))
        values.file_type = ts_array_file_type(&source->values);
    return ts_output_stream(output, &values);
}

static int stream_index(ts_output *output, const ts_tensor_target *target, const char *path, int axis, ts_type type)
{
    return ts_output_stream(output, &(ts_dataset){.path = path,
                                                  .type = type,
                                                  .computed = ts_type_working(target->is.index_type[axis]),
                                                  .rank = 1,
                                                  .shape = {target->is.nnz},
                                                  .bounded = true});
}

static int stream_pointers(ts_output *output, const ts_tensor_shape *is, const char *path, ts_type type, bool restart)
{
    const int64_t matrices = is->rank == 3 ? is->shape[0] : 1;
    const int64_t rows = ts_size_multiply(matrices, is->shape[ts_compressed_axis(is)]);
    return ts_output_stream(output, &(ts_dataset){.path = path,
                                                  .type = ts_type_holding(type, is->nnz),
                                                  .computed = TS_INT64,
                                                  .rank = 1,
                                                  .shape = {ts_size_add(rows, restart ? matrices : 1)}});
}

static ts_status declare_plain(ts_output *output, const ts_tensor_target *target, ts_tensor_columns *columns)
{
    const ts_tensor_shape *is = &target->is;
    if (is->format == TS_COO) {
        ts_dataset indices = {
            .path = "indices", .rank = 2, .shape = {is->sparse_dim, is->nnz}, .bounded = true, .striped = true};
        indices.type = is->index_type[0];
        for (int axis = 1; axis < is->sparse_dim; axis++)
            if (!ts_type_equal(is->index_type[axis], is->index_type[0]))
                indices.type = TS_INT64;
        indices.computed = ts_type_working(indices.type);
        const int first = ts_output_stream(output, &indices);
        for (int axis = 0; axis < is->sparse_dim; axis++) {
            columns->index[axis] = first + axis;
            columns->index_type[axis] = indices.computed;
        }
    } else if (is->format != TS_DENSE) {
        const int inner = ts_inner_axis(is);
        columns->index[inner] =
            stream_index(output, target, is->format == TS_CSR ? "cols" : "rows", inner, is->index_type[inner]);
        columns->pointers_restart = is->rank == 3;
        columns->pointers =
            stream_pointers(output, is, is->format == TS_CSR ? "crows" : "ccols", is->pointer_type, is->rank == 3);
    }
    if (is->format != TS_DENSE)
        ts_output_integers(output, "", "shape", is->shape, is->rank);
    if (is->format == TS_COO && target->coalesced >= 0)
        ts_output_flag(output, "", "coalesced", target->coalesced);
    return TS_OK;
}

ts_status ts_tensor_declare(ts_output *output, const ts_tensor_target *target, ts_tensor_columns *columns,
                            ts_error *error)
{
    const ts_tensor_shape *is = &target->is;
    *columns = (ts_tensor_columns){0};
    for (int axis = 0; axis < is->rank; axis++)
        columns->index_type[axis] = ts_type_working(is->index_type[axis]);
    ts_output_kind(output, "", "tensor");
    if (target->layout == TS_PLAIN || is->format == TS_DENSE) {
        columns->values = stream_values(output, target, "values");
        return declare_plain(output, target, columns);
    }
    if (is->format == TS_COO || is->rank != 2)
        return ts_fail(error, "%s: AnnData holds only CSR and CSC matrices", is->name);
    const int inner = ts_inner_axis(is);
    columns->values = stream_values(output, target, "data");
    columns->index[inner] = stream_index(output, target, "indices", inner, ts_type_working(is->index_type[inner]));
    columns->pointers = stream_pointers(output, is, "indptr", ts_type_working(is->pointer_type), false);
    ts_output_text(output, "", "encoding-type", is->format == TS_CSR ? "csr_matrix" : "csc_matrix");
    ts_output_text(output, "", "encoding-version", "0.1.0");
    ts_output_integers(output, "", "shape", is->shape, 2);
    return TS_OK;
}

ts_status ts_tensor_finish(ts_output *output, const ts_tensor_target *target, const ts_tensor_columns *columns,
                           ts_error *error)
{
    (void)output, (void)target, (void)columns, (void)error;
    return TS_OK;
}

ts_status ts_tensor_choose_layout(ts_tensor *tensor, const ts_output *output, int asked, ts_layout *layout,
                                  ts_error *error)
{
    (void)output, (void)error;
    *layout = asked < 0 ? tensor->layout : (ts_layout)asked;
    return TS_OK;
}

ts_status ts_tensor_left_behind(const ts_output *output, const ts_tensor_target *target, ts_buffer *list,
                                ts_error *error)
{
    (void)output, (void)target;
    return ts_buffer_append(list, "", 1, error);
}
