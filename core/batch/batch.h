/* A batch: the unit of work that is read, computed and written.
 *
 * A job's output is a set of columns. A column is a stream of elements, in row-major order, that ends up as one
 * dataset. Each batch adds any number of elements to each column, and the engine joins them in batch order. */
#pragma once

#include "core/base/memory.h"
#include "core/base/type.h"

enum { TS_MAX_PARTS = TS_MAX_RANK + 8, TS_NOTES = 8, TS_SCRATCHES = 8 };

/* A column of offsets depends on the batches before it. Compute writes int64 offsets as if its batch came first, and
 * the engine adds the column's running base. All zero for other columns. */
typedef struct {
    int64_t rebased; /* how many of the batch's leading offsets get the base added */
    int64_t advance; /* what the batch adds to the base, usually the entries that it wrote */
    bool restarts;   /* the base returns to 0 within this batch, so the next base is `advance` alone */
} ts_rebase;

/* Buffers are reused from batch to batch. Read finds the notes zeroed and every `in` empty; compute finds every `out`
 * empty and every carry zeroed. Only the notes and `in` travel from the rank that reads to the one that computes. */
typedef struct {
    int64_t index;
    int64_t note[TS_NOTES];          /* numbers that read leaves for compute */
    ts_buffer in[TS_MAX_PARTS];      /* what read fetched; compute may change it, or swap it into `out` */
    ts_buffer out[TS_MAX_PARTS];     /* what compute adds to each column */
    ts_rebase carry[TS_MAX_PARTS];   /* for each column */
    ts_buffer scratch[TS_SCRATCHES]; /* working space; holds nothing between steps */
} ts_batch;

void ts_batch_free(ts_batch *batch);
