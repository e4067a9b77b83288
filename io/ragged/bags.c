#include "io/ragged/bags.h"

#include "io/tensor/gather.h"
#include "io/tensor/sort.h"

#include <inttypes.h>

static bool holds_bags(const ts_node *node)
{
    return ts_is_ragged(node) || ts_is_sparse_tensor(node);
}

static ts_status check_weight_type(const char *name, ts_type type, ts_error *error)
{
    if (type.kind == TS_OPAQUE || type.kind == TS_COMPLEX)
        return ts_fail(error, "%s: holds %s, but weights must be real numbers", name, ts_type_name(type));
    return TS_OK;
}

static ts_status open_ragged(ts_bags_file *bags, const ts_node *node, bool use_weights, ts_error *error)
{
    ts_ragged *ragged = &bags->ragged;
    if (ts_ragged_open(ragged, node, error))
        return TS_FAILED;
    bags->is_ragged = true;
    bags->rows = &ragged->level[ragged->depth - 1].rows;
    bags->indices = &ragged->values;
    bags->weighted = use_weights && ragged->weights.storage;
    if (ts_ragged_check_ids(ragged, "row number", error))
        return TS_FAILED;
    const ts_array *weights = &ragged->weights;
    if (bags->weighted && weights->count != weights->shape[0])
        return ts_fail(error, "%s: has %" PRId64 " numbers for each entry, but pooling needs one weight", weights->name,
                       ts_size_product(weights->shape + 1, weights->rank - 1));
    return bags->weighted ? check_weight_type(weights->name, weights->type, error) : TS_OK;
}

static ts_status open_matrix(ts_bags_file *bags, const ts_node *node, bool use_weights, ts_error *error)
{
    ts_tensor *matrix = &bags->matrix;
    if (ts_tensor_open(matrix, node, error))
        return TS_FAILED;
    const ts_tensor_spec *spec = &matrix->spec;
    if (spec->format == TS_COO && spec->rank == 2 && spec->sparse_dim == 2 &&
        (ts_tensor_sort(matrix, error) || ts_tensor_compress(matrix, error)))
        return TS_FAILED;
    if (spec->format != TS_CSR)
        return ts_fail(error, "%s: is %s, but only the rows of a CSR or COO matrix can be pooled", node->name,
                       spec->format == TS_CSC ? "CSC" : "not a sparse matrix");
    bags->rows = &matrix->rows;
    bags->indices = ts_tensor_index_source(matrix, spec->rank - 1).array;
    bags->weighted = use_weights;
    return use_weights ? check_weight_type(node->name, matrix->spec.value_type, error) : TS_OK;
}

ts_status ts_bags_open(ts_bags_file *bags, ts_inputs *inputs, const char *input, bool use_weights, ts_error *error)
{
    ts_node node = {0};
    ts_status status = ts_node_find(&node, inputs, input, holds_bags, "bags, a ragged tensor or a CSR matrix", error);
    if (status == TS_OK)
        status = (ts_is_sparse_tensor(&node) ? open_matrix : open_ragged)(bags, &node, use_weights, error);
    ts_node_close(&node);
    return status;
}

void ts_bags_close(ts_bags_file *bags)
{
    ts_ragged_close(&bags->ragged);
    ts_tensor_close(&bags->matrix);
}

ts_status ts_bags_gather(const ts_bags_file *bags, ts_span entries, ts_buffer *indices, ts_buffer *weights,
                         ts_error *error)
{
    if (bags->is_ragged) {
        if (ts_array_gather(&bags->ragged.values, &entries, 1, indices, error))
            return TS_FAILED;
        return bags->weighted ? ts_array_gather(&bags->ragged.weights, &entries, 1, weights, error) : TS_OK;
    }
    if (ts_tensor_gather_index(&bags->matrix, bags->matrix.spec.rank - 1, &entries, 1, indices, error))
        return TS_FAILED;
    return bags->weighted ? ts_tensor_gather_values(&bags->matrix, &entries, 1, weights, error) : TS_OK;
}

int64_t ts_bags_chunk_bytes(const ts_bags_file *bags)
{
    return bags->is_ragged ? ts_max(bags->ragged.values.chunk_bytes, bags->ragged.weights.chunk_bytes)
                           : ts_tensor_chunk_bytes(&bags->matrix);
}
