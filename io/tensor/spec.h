/* A tensor's format, shape and types, apart from any file. */
#pragma once

#include "core/base/memory.h"
#include "core/base/type.h"

typedef enum { TS_COO, TS_CSR, TS_CSC, TS_DENSE } ts_format;

/* The layouts that are written. One that is only read counts as the one that it is written as. */
typedef enum { TS_PLAIN, TS_ANNDATA, TS_BINSPARSE } ts_layout;

/* What compute needs to know of a tensor. Holds no pointers. */
typedef struct {
    ts_format format;
    int rank, sparse_dim; /* CSR and CSC have sparse_dim 2, with or without a leading batch axis */
    int64_t shape[TS_MAX_RANK];
    int order[TS_MAX_RANK];          /* the sparse axes by which sorted entries are sorted, most significant first */
    int64_t nnz;                     /* stored entries; for a dense tensor, its elements */
    ts_type value_type;              /* of one scalar */
    ts_type index_type[TS_MAX_RANK]; /* for each axis that has a stored coordinate */
    ts_type pointer_type;            /* CSR and CSC */
    char name[TS_MAX_NAME];          /* "FILE:/path" */
    char index_name[TS_MAX_NAME];    /* for messages about a coordinate */
} ts_tensor_spec;

/* Fails for an entry whose coordinate on an axis lies outside the shape. */
ts_status ts_tensor_refuse_coordinate(const ts_tensor_spec *spec, int axis, int64_t entry, int64_t coordinate,
                                      ts_error *error);

/* "coo", "csr", "csc" or "dense". */
const char *ts_format_name(ts_format format);

static inline bool ts_is_compressed(const ts_tensor_spec *spec)
{
    return spec->format == TS_CSR || spec->format == TS_CSC;
}

/* How many axes an entry has a coordinate on, stored or not. The entries of a dense tensor are its elements. */
static inline int ts_entry_axes(const ts_tensor_spec *spec)
{
    return spec->format == TS_COO ? spec->sparse_dim : spec->rank;
}

/* How many of the last axes have no coordinates: each entry has a value for all of their positions. */
static inline int ts_dense_dim(const ts_tensor_spec *spec)
{
    return ts_is_compressed(spec) ? 0 : spec->rank - spec->sparse_dim;
}

/* The axis of a CSR or CSC tensor that has a stored coordinate. */
static inline int ts_inner_axis(const ts_tensor_spec *spec)
{
    return spec->rank - (spec->format == TS_CSR ? 1 : 2);
}

/* The same tensor's compressed axis. */
static inline int ts_compressed_axis(const ts_tensor_spec *spec)
{
    return spec->rank - (spec->format == TS_CSR ? 2 : 1);
}
