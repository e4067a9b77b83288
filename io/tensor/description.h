/* Where a tensor's arrays are and how they are packed, as its layout describes them. Private to io. */
#pragma once

#include "io/array/array.h"
#include "io/tensor/spec.h"

enum { TS_LARGEST_SCALAR = 16 };

/* How a tensor's arrays differ from one coordinate and one value for each entry. Private to io. */
typedef struct {
    bool stacked;      /* index[0] holds every axis's coordinates, one axis after another */
    bool iso;          /* one value stands for all */
    bool doubly;       /* the first axis in `order` has a coordinate for each run of entries in `runs` */
    bool column_major; /* a dense tensor, stored with its axes reversed */
    int64_t per_entry; /* elements of `values` */
    unsigned char iso_value[TS_LARGEST_SCALAR];
} ts_packing;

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

    /* Preset to the tensor's own arrays. The layout of a file that is not HDF5 has no paths, and opens them itself. */
    struct {
        ts_array *values, *pointers, *index;
    } opened;

    ts_packing packing;
    bool pointers_restart; /* in each matrix of a batch */
    bool flat;             /* `values` has one axis, whatever the dense dimensions */
    bool padded;           /* the arrays may be longer than the pointers say, and missing if those are all 0 */
    ts_kind value_kind;    /* TS_BOOL for bytes that stand for bools; TS_COMPLEX for interleaved parts */
    int coalesced;         /* preset to -1 */
    int64_t stored_values; /* how many scalars the file says that it stores; preset to -1 */
} ts_description;

/* Takes the rank and the shape from an array of integers. */
ts_status ts_description_read_shape(ts_description *description, const ts_array *shape, ts_error *error);
