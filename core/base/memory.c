#include "core/base/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE (2 * TS_MIB)
#define HEADROOM (2 * TS_KIB)
#define LARGEST_BLOCK ((int64_t)1 << 46)

/* A huge page faults in as fast as a few dozen small ones, so a buffer is rounded up to whole ones if that adds no more
 * than growing would. */
static int64_t rounded_up(int64_t size)
{
    const int64_t added = -size & (HUGE_PAGE - 1);
    return added <= size / 2 ? ts_size_add(size, added) : size;
}

static void *allocate_raw(int64_t size, ts_error *error)
{
    const bool huge = size >= HUGE_PAGE;
    void *block = NULL;
    if (size < 0 || size > LARGEST_BLOCK || posix_memalign(&block, huge ? HUGE_PAGE : 64, (size_t)size + TS_SLACK)) {
        ts_error_set(error, TS_FAILED, "out of memory: cannot allocate %" PRId64 " bytes", size);
        return NULL;
    }
    if (huge)
        madvise(block, (size_t)size, MADV_HUGEPAGE);
    return block;
}

void *ts_allocate(int64_t count, int64_t size, ts_error *error)
{
    const int64_t bytes = ts_size_multiply(count, size);
    void *block = allocate_raw(bytes, error);
    return block ? memset(block, 0, (size_t)bytes + TS_SLACK) : NULL;
}

ts_status ts_buffer_resize(ts_buffer *buffer, int64_t count, int64_t width, ts_error *error)
{
    const int64_t size = ts_size_multiply(count, width);
    if (!buffer->data || size > buffer->capacity || size < 0) {
        /* The headroom lets a description be appended to a batch's data without moving it. */
        const int64_t capacity =
            size < 0 ? size : rounded_up(ts_max(ts_size_add(size, HEADROOM), buffer->capacity * 3 / 2));
        void *data = allocate_raw(capacity, error);
        if (!data)
            return TS_FAILED;
        if (buffer->data)
            memcpy(data, buffer->data, (size_t)buffer->size);
        free(buffer->data);
        buffer->data = data;
        buffer->capacity = capacity;
    }
    buffer->size = size;
    return TS_OK;
}

ts_status ts_buffer_append(ts_buffer *buffer, const void *bytes, int64_t size, ts_error *error)
{
    const int64_t end = buffer->size;
    if (ts_buffer_resize(buffer, ts_size_add(end, size), 1, error))
        return TS_FAILED;
    if (size > 0)
        memcpy((char *)buffer->data + end, bytes, (size_t)size);
    return TS_OK;
}

void ts_buffer_swap(ts_buffer *a, ts_buffer *b)
{
    const ts_buffer held = *a;
    *a = *b;
    *b = held;
}

void ts_buffer_free(ts_buffer *buffer)
{
    free(buffer->data);
    *buffer = (ts_buffer){0};
}
