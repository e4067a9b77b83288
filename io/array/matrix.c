#include "io/array/matrix.h"

#include "core/base/parallel.h"
#include "io/array/npy.h"
#include "io/hdf5/find.h"

#define LOAD_BYTES (8 * TS_MIB)

static bool holds_floats(const ts_node *node, int rank)
{
    const ts_array array = ts_array_probe(node, NULL);
    return array.rank == rank && array.type.kind == TS_FLOAT;
}

bool ts_is_matrix(const ts_node *node)
{
    return holds_floats(node, 2);
}

static bool is_vector(const ts_node *node)
{
    return holds_floats(node, 1);
}

/* Leaves `npy` as it is for an HDF5 dataset. */
static ts_status open_floats(ts_array *array, ts_npy *npy, ts_inputs *inputs, const char *input, int rank,
                             ts_error *error)
{
    const char *what = rank == 2 ? "a 2-D array of floats" : "a 1-D array of floats";
    if (ts_is_npy(input)) {
        if (ts_npy_open(npy, array, inputs, input, error))
            return TS_FAILED;
        if (npy->rank != rank || npy->type.kind != TS_FLOAT)
            return ts_fail(error, "%s: is a %d-D array of %s, not %s", input, npy->rank, ts_type_name(npy->type), what);
        return TS_OK;
    }
    ts_node node = {0};
    const bool failed = ts_node_find(&node, inputs, input, rank == 2 ? ts_is_matrix : is_vector, what, error) ||
                        ts_array_open(array, &node, NULL, error);
    ts_node_close(&node);
    return failed ? error->status : TS_OK;
}

ts_status ts_matrix_open(ts_matrix *matrix, ts_inputs *inputs, const char *input, ts_error *error)
{
    ts_npy npy = {0};
    if (open_floats(&matrix->array, &npy, inputs, input, 2, error))
        return error->status;
    const int64_t *shape = npy.column_major ? npy.shape : matrix->array.shape;
    matrix->rows = shape[0];
    matrix->columns = shape[1];
    return npy.column_major ? ts_npy_load(&npy, &matrix->array, matrix->array.type, &matrix->in_memory, error) : TS_OK;
}

ts_status ts_matrix_open_node(ts_matrix *matrix, const ts_node *parent, const char *path, ts_error *error)
{
    if (ts_array_open(&matrix->array, parent, path, error))
        return TS_FAILED;
    if (matrix->array.rank != 2)
        return ts_fail(error, "%s: is %d-D, but must be 2-D", matrix->array.name, matrix->array.rank);
    matrix->rows = matrix->array.shape[0];
    matrix->columns = matrix->array.shape[1];
    return TS_OK;
}

void ts_matrix_close(ts_matrix *matrix)
{
    ts_array_close(&matrix->array);
    ts_buffer_free(&matrix->in_memory);
}

typedef struct {
    const ts_array *array;
    ts_type type;
    char *to;
} load_context;

static ts_status load_block(void *context, ts_span block, void *work, ts_error *error)
{
    (void)work;
    const load_context *load = context;
    return ts_array_read(load->array, block, load->type, load->to + block.first * load->type.width, error);
}

ts_status ts_matrix_load(ts_matrix *matrix, ts_type type, ts_buffer *to, ts_error *error)
{
    const ts_array *array = &matrix->array;
    if (matrix->in_memory.data) {
        ts_buffer_swap(to, &matrix->in_memory);
        return ts_convert_buffer(to, type, array->type, error);
    }
    if (ts_array_check_stored(array, error))
        return TS_FAILED;
    to->size = 0;
    if (ts_buffer_resize(to, array->count, type.width, error))
        return ts_error_at(error, "%s", array->name);
    /* Threads share the page faults and the inflating. */
    const int64_t block = ts_max(LOAD_BYTES, ts_size_multiply(array->chunk_bytes, 64)) / array->type.width;
    return ts_parallel_try(array->count, block, load_block, &(load_context){array, type, to->data}, error);
}

ts_status ts_matrix_gather(const ts_matrix *matrix, const ts_span *spans, int64_t count, ts_buffer *raw,
                           ts_error *error)
{
    if (!matrix->in_memory.data)
        return ts_array_gather(&matrix->array, spans, count, raw, error);
    return ts_raw_gather(&matrix->in_memory, matrix->array.type, spans, count, raw, error);
}

ts_status ts_vector_load(ts_inputs *inputs, const char *input, ts_buffer *to, ts_error *error)
{
    ts_array array = {0};
    ts_npy npy = {0};
    const bool failed =
        open_floats(&array, &npy, inputs, input, 1, error) || ts_array_load(&array, TS_FLOAT32, to, error);
    ts_array_close(&array);
    return failed ? error->status : TS_OK;
}
