/* A pass over something long, block by block on OpenMP's threads, for work that writes no output. */
#pragma once

#include "core/base/memory.h"

enum { TS_THREAD_BUFFERS = 6 };

/* Looks at one block. `work` is TS_THREAD_BUFFERS buffers that its thread keeps from block to block. */
typedef ts_status ts_block_visitor(void *context, ts_span block, ts_buffer *work, ts_error *error);

/* Visits 0..total-1 in blocks of `size`. Of several failures it reports the earliest, on any number of threads. */
ts_status ts_parallel_try(int64_t total, int64_t size, ts_block_visitor *visit, void *context, ts_error *error);
