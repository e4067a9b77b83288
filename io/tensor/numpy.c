#include "io/tensor/numpy.h"

#include "io/array/npy.h"
#include "io/array/npz.h"

#include <string.h>

bool ts_is_npy_tensor(const ts_node *node)
{
    return !ts_node_is_hdf5(node) && ts_is_npy(node->name);
}

ts_status ts_npy_describe(ts_description *description, const ts_node *node, ts_error *error)
{
    ts_npy npy;
    if (ts_npy_open(&npy, description->opened.values, node->inputs, node->name, error))
        return TS_FAILED;
    description->format = TS_DENSE;
    description->packing.column_major = npy.column_major;
    return TS_OK;
}

bool ts_is_npz_tensor(const ts_node *node)
{
    return !ts_node_is_hdf5(node) && ts_is_npz(node->name);
}

static ts_status extract_all(const ts_node *node, const ts_npz_member *members, int count, ts_error *error)
{
    if (ts_npz_extract(node->inputs, node->name, members, count, error))
        return TS_FAILED;
    for (int i = 0; i < count; i++)
        if (!members[i].array->storage)
            return ts_fail(error, "%s: has no array '%s'", node->name, members[i].key);
    return TS_OK;
}

static ts_status read_shape(ts_description *description, const ts_node *node, ts_error *error)
{
    ts_array shape = {0};
    const bool failed = extract_all(node, &(ts_npz_member){"shape", &shape}, 1, error) ||
                        ts_array_check_integers(&shape, error) || ts_description_read_shape(description, &shape, error);
    ts_array_close(&shape);
    return failed ? TS_FAILED : TS_OK;
}

/* A matrix has `row` and `col`, and any other number of axes has `coords`. */
static ts_status describe_coordinates(ts_description *description, const ts_node *node, ts_error *error)
{
    ts_array *index = description->opened.index;
    if (ts_npz_extract(node->inputs, node->name, &(ts_npz_member){"coords", index}, 1, error))
        return TS_FAILED;
    description->packing.stacked = index->storage != NULL;
    description->sparse_dim = 2;
    if (!description->packing.stacked && description->rank != 2)
        return ts_fail(error, "%s: has no array 'coords'", node->name);
    const ts_npz_member members[] = {{"data", description->opened.values}, {"row", index}, {"col", index + 1}};
    return extract_all(node, members, description->packing.stacked ? 1 : 3, error);
}

ts_status ts_npz_describe(ts_description *description, const ts_node *node, ts_error *error)
{
    char format[TS_NPZ_WORD];
    if (ts_npz_word(node->name, "format", format, error))
        return TS_FAILED;
    if (!*format)
        return ts_fail(error,
                       "%s: has no array 'format', so it is not from scipy.sparse.save_npz; save a dense array with "
                       "numpy.save",
                       node->name);
    while (description->format < TS_DENSE && strcmp(format, ts_format_name(description->format)) != 0)
        description->format++;
    if (description->format == TS_DENSE)
        return ts_fail(error, "%s: has the format '%s', but only csr, csc and coo are read; save matrix.tocsr()",
                       node->name, format);
    if (read_shape(description, node, error))
        return TS_FAILED;
    if (description->format == TS_COO)
        return describe_coordinates(description, node, error);
    if (description->rank != 2)
        return ts_fail(error, "%s: its shape has %d axes, but a matrix has 2; save array.tocoo()", node->name,
                       description->rank);
    const ts_npz_member members[] = {{"data", description->opened.values},
                                     {"indices", description->opened.index + (description->format == TS_CSR)},
                                     {"indptr", description->opened.pointers}};
    return extract_all(node, members, TS_COUNT(members), error);
}
