/* A tensor in a file, whatever its layout. A layout only says where the arrays are; everything reads them alike. */
#pragma once

#include "io/array/rows.h"
#include "io/tensor/layout.h"

/* Starts zeroed but for `assumed`, and must not move once it is open. */
typedef struct {
    ts_format assumed; /* TS_CSR or TS_CSC: what a square matrix is if its file does not say */
    ts_tensor_spec spec;
    ts_layout layout;
    const char *origin; /* the layout that was read: "plain", "10x", ... */
    ts_node node;
    bool has_fill; /* the file gives absent entries the value `fill` */
    unsigned char fill[TS_LARGEST_SCALAR];
    ts_packing packing;
    int coalesced; /* the file's claim, unchecked: 1, 0, or -1 for none */
    ts_rows rows;  /* CSR and CSC: the compressed axis, over all matrices of a batch */
    ts_rows runs;  /* see ts_packing */
    ts_array values;
    ts_array index[TS_MAX_RANK];
    ts_array pointers;
} ts_tensor;

/* Opens a tensor and checks everything that needs no pass over its entries. */
ts_status ts_tensor_open(ts_tensor *tensor, const ts_node *node, ts_error *error);
void ts_tensor_close(ts_tensor *tensor);

/* The most bytes of one array that are inflated together: a chunk, or a band of chunks that lie side by side. 0 if
 * none is compressed. */
int64_t ts_tensor_chunk_bytes(const ts_tensor *tensor);
