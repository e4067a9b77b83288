#include "core/base/parallel.h"

#include <stdatomic.h>

ts_status ts_parallel_try(int64_t total, int64_t size, ts_block_visitor *visit, void *context, ts_error *error)
{
    _Atomic int64_t next = 0;
    _Atomic int64_t end = total; /* falls to where the earliest failed block starts */
#pragma omp parallel if (total > size)
    {
        ts_buffer work[TS_THREAD_BUFFERS] = {0};
        ts_error own;
        for (int64_t first = atomic_fetch_add(&next, size); first < end; first = atomic_fetch_add(&next, size)) {
            if (visit(context, (ts_span){first, ts_min(size, total - first)}, work, &own) == TS_OK)
                continue;
#pragma omp critical(ts_parallel_try)
            if (first < end) {
                end = first;
                *error = own;
            }
        }
        for (int i = 0; i < TS_THREAD_BUFFERS; i++)
            ts_buffer_free(&work[i]);
    }
    return end < total ? error->status : TS_OK;
}
