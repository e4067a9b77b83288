/* Reading rows of arrays out of order. Each batch of a shuffled list would make a read for every row, or inflate most
 * of the input's chunks. Instead the input is read once, in its own order, and the rows are copied to a temporary file
 * in which those of one batch lie in a few long runs. */
#pragma once

#include "core/slice/selection.h"
#include "io/array/read.h"

enum { TS_MAX_SPILLED = 3 };

/* Row r is the `scale` elements from base + r * scale. */
typedef struct {
    const ts_array *array; /* may be NULL or closed, and is then left out */
    int64_t base, scale;
} ts_spill_source;

typedef struct {
    ts_spill_source source[TS_MAX_SPILLED];
    const ts_span *rows; /* in the order in which they are wanted; they may repeat */
    int64_t count;
    ts_axes slabs;     /* if it has axes, the same rows are taken from each slab that they select */
    int64_t slab_rows; /* in one slab */
    int readers;       /* ranks that will each make a copy of their own */
} ts_spill_request;

/* Starts zeroed. */
typedef struct {
    bool open;
    int64_t rows;    /* taken from one slab */
    int window_bits; /* the input is copied in windows of 2^window_bits rows */
    int64_t windows;
    ts_buffer pieces; /* the wanted rows in order, cut at the ends of windows */
    ts_array copy[TS_MAX_SPILLED];
    int64_t scale[TS_MAX_SPILLED];
} ts_spill;

/* How many spans a request for rows of these axes may have. Each is held in memory, which is therefore bounded by the
 * longest list rather than by the product of the axes. */
int64_t ts_spill_row_limit(ts_axes axes);

/* Makes the copy, on this rank's threads, or leaves the spill closed if reading the rows where they are costs less. */
ts_status ts_spill_open(ts_spill *spill, const ts_spill_request *request, ts_error *error);

void ts_spill_close(ts_spill *spill);

/* As ts_array_gather, for one source. `wanted` counts rows in the order of the request, one slab after another. */
ts_status ts_spill_gather(const ts_spill *spill, int source, ts_span wanted, ts_buffer *raw, ts_error *error);
