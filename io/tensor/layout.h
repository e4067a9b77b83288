/* A layout says where a tensor's arrays are; tensor.c opens, checks and reads them. Private to io. */
#pragma once

#include "io/tensor/tensor.h"

enum { TS_ARRAY_NAME = 32 };

typedef struct {
    ts_format assumed; /* preset, from the ts_tensor */
    ts_format format;
    int rank; /* 0 if the arrays give the shape: a dense dataset's own */
    int64_t shape[TS_MAX_RANK];
    int sparse_dim;         /* of COO whose indices are not stacked */
    int order[TS_MAX_RANK]; /* preset to 0, 1, 2, ... */

    /* Paths from the tensor's node; empty where there is no such array. */
    char values[TS_ARRAY_NAME], pointers[TS_ARRAY_NAME], index[TS_MAX_RANK][TS_ARRAY_NAME], fill[TS_ARRAY_NAME];

    ts_packing packing;
    bool pointers_restart; /* in each matrix of a batch */
    bool flat;             /* `values` has one axis, whatever the dense dimensions */
    bool padded;           /* the arrays may be longer than the pointers say, and missing if those are all 0 */
    ts_kind value_kind;    /* TS_BOOL for bytes that stand for bools; TS_COMPLEX for interleaved parts */
    int coalesced;         /* preset to -1 */
    int64_t stored_values; /* how many scalars the file says that it stores; preset to -1 */
} ts_description;

typedef struct {
    const char *name;
    ts_layout written_as;
    ts_node_predicate *fits;
    ts_status (*describe)(ts_description *description, const ts_node *node, ts_error *error);
} ts_known_layout;

/* The layout of a node, or NULL. */
const ts_known_layout *ts_layout_of(const ts_node *node);
