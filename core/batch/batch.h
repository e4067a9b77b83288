/* A batch: the unit of work that is read, computed and written.
 *
 * A job's output is a set of columns. A column is a stream of elements, in row-major order, that ends up as one
 * dataset. Each batch adds any number of elements to each column, and the engine joins them in batch order. */
#pragma once

#include "core/base/memory.h"
#include "core/base/type.h"

enum { TS_MAX_TOTALS = 8 };

/* A column of offsets depends on the batches before it. Compute writes int64 offsets as if its batch came first, and
 * the engine adds the column's running base. All zero for other columns. */
typedef struct {
    int64_t rebased; /* how many of the batch's leading offsets get the base added */
    int64_t advance; /* what the batch adds to the base, usually the entries that it wrote */
    bool restarts;   /* the base returns to 0 within this batch, so the next base is `advance` alone */
} ts_rebase;

/* A job names its buffers in structs of its own, whose members are all ts_buffer, or arrays, structs or unions of
 * them. The engine needs only their number to allocate, send and free them. */
#define TS_BUFFERS_IN(type) ((int)(sizeof(type) / sizeof(ts_buffer)))

typedef struct {
    int inputs, scratches, columns;
} ts_batch_layout;

/* Buffers keep their capacity from batch to batch. Read finds every input empty. Compute finds every `out` empty, and
 * the rebases and totals zero. */
typedef struct {
    int64_t index;
    void *in;          /* the job's struct of inputs: all that travels from read to compute, which may change it */
    void *scratch;     /* the job's struct of working space, which holds nothing between steps */
    ts_buffer *out;    /* what compute adds to each column, under the number that declaring the column returned */
    ts_rebase *rebase; /* likewise */
    void *totals;      /* the job's struct of up to TS_MAX_TOTALS int64, which are summed over all batches */
} ts_batch;

ts_status ts_batch_init(ts_batch *batch, ts_batch_layout layout, ts_error *error);

/* Readies a batch for reading. */
void ts_batch_reset(ts_batch *batch, ts_batch_layout layout, int64_t index);

void ts_batch_free(ts_batch *batch, ts_batch_layout layout);
