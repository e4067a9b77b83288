/* Memory for kernels. Every block starts on a cache line and is followed by TS_SLACK bytes that a vector loop may
 * read or overwrite. Large blocks ask for huge pages. */
#pragma once

#include "core/base/error.h"
#include "core/base/sizes.h"

enum { TS_LINE = 64, TS_SLACK = 128 };

/* `count` zeroed elements of `size` bytes, to be released with free(). NULL, with the error set, on failure. */
void *ts_allocate(int64_t count, int64_t size, ts_error *error);

/* Owned bytes that keep their capacity from one use to the next. Starts zeroed. */
typedef struct {
    void *data;
    int64_t size, capacity;
} ts_buffer;

/* Makes `size` count * width bytes. Old contents are kept; new bytes are undefined. To shrink, assign `size`. */
ts_status ts_buffer_resize(ts_buffer *buffer, int64_t count, int64_t width, ts_error *error);

/* Adds bytes at the end, in amortised constant time. */
ts_status ts_buffer_append(ts_buffer *buffer, const void *bytes, int64_t size, ts_error *error);

/* Hands bytes on without copying them. */
void ts_buffer_swap(ts_buffer *a, ts_buffer *b);

void ts_buffer_free(ts_buffer *buffer);

/* For a function that is compiled anew for each caller, whose constant arguments then cost nothing. */
#define TS_SPECIALISED static inline __attribute__((always_inline))

/* Asks for a line to be brought into the second-level cache, which keeps more misses in flight than the first. */
static inline void ts_prefetch(const void *address)
{
    __builtin_prefetch(address, 0, 2);
    __asm__ volatile(""); /* or GCC drops calls to a function that only prefetches, as having no effect */
}
