/* Parallel loops. Every one in core goes through ts_parallel_for, which keeps no state between calls, so several
 * threads may call it at once. */
#pragma once

#include "core/base/memory.h"
#include "core/base/threads.h"

/* Does iterations first..end-1 of a loop. */
typedef void ts_loop_body(void *context, int64_t first, int64_t end);

/* Cuts 0..total-1 at the multiples of `grain`, which is positive, and hands the chunks out in order as threads become
 * free. A single chunk runs on the calling thread. Returns when all are done. */
void ts_parallel_for(int64_t total, int64_t grain, ts_loop_body *body, void *context);

/* A grain that gives each thread one chunk, of at least `least`, so that threads seldom fault on the same page. */
static inline int64_t ts_even_grain(int64_t total, int64_t least)
{
    return ts_max(least, ts_divide_up(total, ts_thread_count()));
}

enum { TS_THREAD_BUFFERS = 6 };

/* Does one chunk. `buffers` is the caller's struct of up to TS_THREAD_BUFFERS ts_buffer, which start empty and which a
 * thread keeps from chunk to chunk. */
typedef ts_status ts_chunk_visitor(void *context, ts_span chunk, void *buffers, ts_error *error);

/* The same for a body that can fail. Of several failures it reports the earliest, on any number of threads. */
ts_status ts_parallel_try(int64_t total, int64_t grain, ts_chunk_visitor *visit, void *context, ts_error *error);
