/* Reading an array's elements: one span now, or many spans as raw chunks that are decoded later. What is read
 * from a dataset with a checksum goes into the ledger. */
#pragma once

#include "io/array/array.h"
#include "io/array/raw_chunks.h"

/* Reads elements into `to`, converted as by ts_convert; pass array->type for the bytes as stored. */
ts_status ts_array_read(const ts_array *array, ts_span span, ts_type type, void *to, ts_error *error);

/* Reads the whole array into a buffer. Refuses one that is not stored. */
ts_status ts_array_load(const ts_array *array, ts_type type, ts_buffer *to, ts_error *error);

/* A job's read step: reads the elements of `spans`, which may come in any order and overlap, as raw chunks. Those
 * of gzip, lzf and zstd stay compressed, for whichever thread computes the batch to inflate. */
ts_status ts_array_gather(const ts_array *array, const ts_span *spans, int64_t count, ts_buffer *raw, ts_error *error);
