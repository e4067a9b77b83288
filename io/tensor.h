/* A tensor in a file, whatever its layout. A layout only says where the arrays are; everything reads them alike. */
#pragma once

#include "io/output.h"
#include "io/rows.h"

typedef enum { TS_COO, TS_CSR, TS_CSC, TS_DENSE } ts_format;

/* The layouts that are written. One that is only read counts as TS_ANNDATA. */
typedef enum { TS_PLAIN, TS_ANNDATA, TS_BINSPARSE } ts_layout;

/* What compute needs to know of a tensor. Holds no pointers. */
typedef struct {
    ts_format format;
    int rank, sparse_dim; /* CSR and CSC have sparse_dim 2, with or without a leading batch axis */
    int64_t shape[TS_MAX_RANK];
    int64_t nnz;                     /* stored entries; for a dense tensor, its elements */
    ts_type value_type;              /* of one scalar */
    ts_type index_type[TS_MAX_RANK]; /* for each axis that has a stored coordinate */
    ts_type pointer_type;            /* CSR and CSC */
    char name[TS_MAX_NAME];          /* "FILE:/path" */
    char index_name[TS_MAX_NAME];    /* for messages about a coordinate */
} ts_tensor_shape;

/* Starts zeroed. */
typedef struct {
    ts_tensor_shape is;
    ts_layout layout;
    int coalesced; /* 1, 0, or -1 if the file does not say */
    ts_rows rows;  /* CSR and CSC: the compressed axis, over all matrices of a batch */
    ts_array values;
    ts_array index[TS_MAX_RANK];
    ts_array pointers;
} ts_tensor;

/* Whether a node is a sparse tensor in a layout that we know, or that or a dense dataset. */
bool ts_is_sparse_tensor(const ts_node *node);
bool ts_is_tensor(const ts_node *node);

/* Opens a tensor and checks everything that needs no pass over its entries. */
ts_status ts_tensor_open(ts_tensor *tensor, const ts_node *node, ts_error *error);
void ts_tensor_close(ts_tensor *tensor);

/* Fetch the coordinates on one axis, or the values with their dense dimensions, of spans of entries, as parcels for
 * ts_parcel_open. Coordinates exist for COO's sparse axes and for the inner axis of CSR and CSC. Any thread. */
ts_status ts_tensor_fetch_index(const ts_tensor *tensor, int axis, const ts_span *entries, int64_t count,
                                ts_buffer *parcel, ts_error *error);
ts_status ts_tensor_fetch_values(const ts_tensor *tensor, const ts_span *entries, int64_t count, ts_buffer *parcel,
                                 ts_error *error);

/* The largest compressed chunk among its arrays, in bytes; 0 if none is compressed. */
int64_t ts_tensor_chunk_bytes(const ts_tensor *tensor);

/* A tensor to be written. For a sparse one, `is.nnz` is an upper bound. */
typedef struct {
    ts_tensor_shape is;
    ts_layout layout;
    int coalesced;
    const ts_tensor *source; /* gives the values' file type and what else is carried over; may be NULL */
} ts_tensor_target;

/* Where compute writes a tensor's parts. Holds no pointers. */
typedef struct {
    int values;
    int index[TS_MAX_RANK]; /* by axis; computed as ts_type_working of the target's index type */
    int pointers;           /* int64 offsets with a ts_carry, the leading 0 included */
    bool pointers_restart;  /* each matrix of a batch has its own offsets from 0; otherwise they run on */
} ts_tensor_columns;

/* Declares a tensor's datasets and attributes, or refuses one that the layout cannot hold. For a job's open step. */
ts_status ts_tensor_declare(ts_output *output, const ts_tensor_target *target, ts_tensor_columns *columns,
                            ts_error *error);

/* Declares the attributes that depend on how many entries were written. For a job's finish step. */
ts_status ts_tensor_finish(ts_output *output, const ts_tensor_target *target, const ts_tensor_columns *columns,
                           ts_error *error);
