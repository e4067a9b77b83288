#include "core/base/threads.h"

#include <omp.h>

int ts_thread_count(void)
{
    return omp_get_max_threads();
}

/* The team keeps its size, because libgomp ends the threads that a smaller one leaves out. */
void ts_threads_run(int threads, void (*work)(void *context), void *context)
{
#pragma omp parallel
    if (omp_get_thread_num() < threads)
        work(context);
}
