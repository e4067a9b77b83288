/* The layouts that need only names and a few attributes. */
#include "io/tensor/layout.h"

#include "io/hdf5/attribute.h"
#include "io/tensor/binsparse.h"
#include "io/tensor/frostt.h"
#include "io/tensor/matrix_market.h"
#include "io/tensor/numpy.h"

#include <stdio.h>
#include <string.h>

static void name_array(char to[TS_ARRAY_NAME], const char *name)
{
    snprintf(to, TS_ARRAY_NAME, "%s", name);
}

/* Says that a tensor is CSR or CSC, with arrays of these names. Its rank must be set. */
static void describe_compressed(ts_description *description, ts_format format, const char *pointers, const char *index,
                                const char *values)
{
    description->format = format;
    name_array(description->pointers, pointers);
    name_array(description->values, values);
    if (description->rank >= 2)
        name_array(description->index[description->rank - (format == TS_CSR ? 1 : 2)], index);
}

static ts_status shape_attribute(ts_description *description, const ts_node *node, const char *name, ts_error *error)
{
    if (ts_attribute_integers(node, name, description->shape, TS_MAX_RANK, &description->rank, error))
        return TS_FAILED;
    return description->rank > 0 ? TS_OK : ts_fail(error, "%s: attribute '%s' is empty", node->name, name);
}

/* An attribute or a dataset called `shape`. */
static ts_status read_shape(ts_description *description, const ts_node *node, ts_error *error)
{
    if (ts_attribute_exists(node, "shape") || !ts_node_has(node, "shape"))
        return shape_attribute(description, node, "shape", error);
    ts_array shape = {0};
    const bool failed = ts_array_open_integers(&shape, node, "shape", -1, error) ||
                        ts_description_read_shape(description, &shape, error);
    ts_array_close(&shape);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status count_elements(const ts_node *node, const char *path, int64_t *count, ts_error *error)
{
    ts_array array = {0};
    const ts_status status = ts_array_open(&array, node, path, error);
    *count = array.count;
    ts_array_close(&array);
    return status;
}

static ts_status scipy_matrix(ts_description *description, const ts_node *node, ts_format format, ts_error *error)
{
    describe_compressed(description, format, "indptr", "indices", "data");
    if (description->rank != 2)
        return ts_fail(error, "%s: its shape has %d axes, but a matrix has 2", node->name, description->rank);
    return TS_OK;
}

static bool has_scipy_arrays(const ts_node *node)
{
    return ts_node_has(node, "indptr") || (ts_node_has(node, "data") && ts_node_has(node, "indices"));
}

static bool is_anndata(const ts_node *node)
{
    return ts_attribute_is(node, "encoding-type", "csr_matrix") || ts_attribute_is(node, "encoding-type", "csc_matrix");
}

static ts_status anndata(ts_description *description, const ts_node *node, ts_error *error)
{
    const ts_format format = ts_attribute_is(node, "encoding-type", "csr_matrix") ? TS_CSR : TS_CSC;
    return read_shape(description, node, error) ? TS_FAILED : scipy_matrix(description, node, format, error);
}

static bool is_h5sparse(const ts_node *node)
{
    return ts_attribute_is(node, "h5sparse_format", "csr") || ts_attribute_is(node, "h5sparse_format", "csc");
}

static ts_status h5sparse(ts_description *description, const ts_node *node, ts_error *error)
{
    if (shape_attribute(description, node, "h5sparse_shape", error))
        return TS_FAILED;
    return scipy_matrix(description, node, ts_attribute_is(node, "h5sparse_format", "csr") ? TS_CSR : TS_CSC, error);
}

static bool is_10x(const ts_node *node)
{
    return has_scipy_arrays(node) && ts_node_has(node, "barcodes") &&
           (ts_node_has(node, "features") || ts_node_has(node, "genes"));
}

static ts_status tenx(ts_description *description, const ts_node *node, ts_error *error)
{
    return read_shape(description, node, error) ? TS_FAILED : scipy_matrix(description, node, TS_CSC, error);
}

static bool is_seurat(const ts_node *node)
{
    return has_scipy_arrays(node) && ts_attribute_exists(node, "dims") && !ts_attribute_exists(node, "shape") &&
           !ts_node_has(node, "shape");
}

static ts_status seurat(ts_description *description, const ts_node *node, ts_error *error)
{
    return shape_attribute(description, node, "dims", error) ? TS_FAILED
                                                             : scipy_matrix(description, node, TS_CSC, error);
}

static bool is_matlab(const ts_node *node)
{
    return ts_attribute_exists(node, "MATLAB_sparse");
}

static ts_status matlab(ts_description *description, const ts_node *node, ts_error *error)
{
    description->rank = 2;
    description->padded = true;
    description->value_kind = ts_attribute_is(node, "MATLAB_class", "logical") ? TS_BOOL : TS_OPAQUE;
    describe_compressed(description, TS_CSC, "jc", "ir", "data");
    if (ts_attribute_integer(node, "MATLAB_sparse", &description->shape[0], error) ||
        count_elements(node, "jc", &description->shape[1], error))
        return TS_FAILED;
    description->shape[1] = ts_max(0, description->shape[1] - 1);
    return TS_OK;
}

bool ts_is_biom_table(const ts_node *node)
{
    return ts_node_has(node, "observation/matrix") && ts_attribute_exists(node, "shape");
}

static ts_status biom_table(ts_description *description, const ts_node *node, ts_error *error)
{
    if (read_shape(description, node, error) || scipy_matrix(description, node, TS_CSR, error))
        return TS_FAILED;
    describe_compressed(description, TS_CSR, "observation/matrix/indptr", "observation/matrix/indices",
                        "observation/matrix/data");
    return TS_OK;
}

static bool is_biom_matrix(const ts_node *node)
{
    const char *path = ts_node_path(node);
    return (strcmp(path, "/observation/matrix") == 0 || strcmp(path, "/sample/matrix") == 0) &&
           !ts_attribute_exists(node, "shape") && !ts_node_has(node, "shape");
}

static ts_status biom_matrix(ts_description *description, const ts_node *node, ts_error *error)
{
    ts_node table = {0};
    const ts_format format = strcmp(ts_node_path(node), "/sample/matrix") == 0 ? TS_CSC : TS_CSR;
    const bool failed = ts_node_open(&table, node, "/", error) || read_shape(description, &table, error);
    ts_node_close(&table);
    return failed ? TS_FAILED : scipy_matrix(description, node, format, error);
}

static void find_fill(ts_description *description, const ts_node *node)
{
    if (ts_node_has(node, "fill_value"))
        name_array(description->fill, "fill_value");
}

static ts_status home_made(ts_description *description, const ts_node *node, ts_error *error)
{
    int64_t pointers;
    if (read_shape(description, node, error) || count_elements(node, "indptr", &pointers, error))
        return TS_FAILED;
    find_fill(description, node);
    const int64_t *shape = description->shape;
    ts_format format = pointers - 1 == shape[1] && shape[0] != shape[1] ? TS_CSC : TS_CSR;
    if (ts_attribute_is(node, "format", "csr") || ts_attribute_is(node, "format", "csc"))
        format = ts_attribute_is(node, "format", "csr") ? TS_CSR : TS_CSC;
    else if (description->rank == 2 && shape[0] == shape[1])
        format = description->assumed;
    if (format == TS_COO)
        return ts_fail(error,
                       "%s: is square and does not say whether it is CSR or CSC; give " TS_PARAM(
                           assume) " csr or " TS_PARAM(assume) " csc",
                       node->name);
    return scipy_matrix(description, node, format, error);
}

/* One of a layout's arrays is enough, so that the message for a missing one names it. */
static bool is_plain(const ts_node *node)
{
    const bool shaped = ts_attribute_exists(node, "shape");
    if (ts_node_has(node, "crows") || ts_node_has(node, "ccols"))
        return true;
    if (ts_node_has(node, "offsets") || ts_node_has(node, "lengths") || ts_node_has(node, "offsets_0") ||
        ts_node_has(node, "lengths_0") || ts_node_has(node, "absolute_0"))
        return false;
    return ts_node_has(node, "indices") + ts_node_has(node, "values") + shaped >= 2;
}

static ts_status plain(ts_description *description, const ts_node *node, ts_error *error)
{
    int64_t coalesced = -1;
    if (read_shape(description, node, error) || ts_attribute_integer(node, "coalesced", &coalesced, error))
        return TS_FAILED;
    description->coalesced = coalesced < 0 ? -1 : coalesced != 0;
    description->pointers_restart = description->rank == 3;
    find_fill(description, node);
    if (ts_node_has(node, "ccols")) {
        describe_compressed(description, TS_CSC, "ccols", "rows", "values");
    } else if (ts_node_has(node, "crows") || ts_node_has(node, "cols")) {
        describe_compressed(description, TS_CSR, "crows", "cols", "values");
    } else {
        description->packing.stacked = true;
        name_array(description->index[0], "indices");
        name_array(description->values, "values");
    }
    return TS_OK;
}

/* A dataset cannot be a file's root, so a dense tensor is written as a group with `values`. */
static bool is_dense_group(const ts_node *node)
{
    return ts_attribute_is(node, "treeslice_kind", "tensor") && ts_node_has(node, "values") &&
           !ts_attribute_exists(node, "shape");
}

static bool is_anndata_array(const ts_node *node)
{
    return ts_node_is_dataset(node) && ts_attribute_is(node, "encoding-type", "array");
}

static ts_status dense(ts_description *description, const ts_node *node, ts_error *error)
{
    (void)error;
    description->format = TS_DENSE;
    name_array(description->values, ts_node_is_dataset(node) ? "" : "values");
    return TS_OK;
}

/* The first that fits is taken. */
static const ts_known_layout layouts[] = {
    {"npy", TS_PLAIN, ts_is_npy_tensor, ts_npy_describe},
    {"npz", TS_PLAIN, ts_is_npz_tensor, ts_npz_describe},
    {"matrix-market", TS_PLAIN, ts_is_matrix_market, ts_matrix_market_describe},
    {"frostt", TS_PLAIN, ts_is_frostt, ts_frostt_describe},
    {"anndata", TS_ANNDATA, is_anndata_array, dense},
    {"plain", TS_PLAIN, ts_node_is_dataset, dense},
    {"binsparse", TS_BINSPARSE, ts_is_binsparse, ts_binsparse_describe},
    {"anndata", TS_ANNDATA, is_anndata, anndata},
    {"h5sparse", TS_ANNDATA, is_h5sparse, h5sparse},
    {"10x", TS_ANNDATA, is_10x, tenx},
    {"h5seurat", TS_ANNDATA, is_seurat, seurat},
    {"matlab", TS_ANNDATA, is_matlab, matlab},
    {"biom", TS_ANNDATA, ts_is_biom_table, biom_table},
    {"biom", TS_ANNDATA, is_biom_matrix, biom_matrix},
    {"home-made", TS_ANNDATA, has_scipy_arrays, home_made},
    {"plain", TS_PLAIN, is_plain, plain},
    {"plain", TS_PLAIN, is_dense_group, dense},
};

const ts_known_layout *ts_layout_of(const ts_node *node)
{
    for (int i = 0; i < TS_COUNT(layouts); i++)
        if (layouts[i].fits(node))
            return &layouts[i];
    return NULL;
}

bool ts_is_tensor(const ts_node *node)
{
    return ts_layout_of(node) != NULL;
}

bool ts_is_sparse_tensor(const ts_node *node)
{
    const ts_known_layout *layout = ts_layout_of(node);
    return layout && layout->describe != dense && layout->describe != ts_npy_describe;
}

bool ts_is_sparse_file(const char *input)
{
    const ts_node file = ts_node_of_file(NULL, input);
    return !ts_input_is_hdf5(input) && ts_is_sparse_tensor(&file);
}
