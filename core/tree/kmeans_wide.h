/* Lloyd's method for many clusters of fixed sizes. Private to kmeans.c. */
#pragma once

#include "core/tree/auction.h"

/* The early steps take no more than the first so many vectors for each cluster, which must be a fair sample. */
enum { TS_WIDE_SAMPLE = 128 };

typedef struct {
    const float *vectors; /* [count, dim] */
    int64_t count, dim;
    int64_t clusters; /* at least two, and at most `seeds` */
    int64_t seeds;    /* the first vectors, which are in the order of their clusters, in equal shares */
    ts_isa isa;
    bool threaded;
    bool thorough; /* take the early steps even if the sample is all there is, as a first layer deserves */
} ts_wide_split;

/* Writes a place in 0..count-1 for each vector, so that each cluster's share of the places holds its vectors. */
ts_status ts_kmeans_wide(const ts_wide_split *split, uint64_t *places, ts_buffer *scratch, ts_error *error);
