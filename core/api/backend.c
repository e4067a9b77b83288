/* What the program takes from OpenMP, zlib and libdeflate, and the library from libc alone. Its threads end with each
 * loop, so a process may fork between calls, as data loaders do. */
#include "core/base/crc32.h"
#include "core/base/crc32_own.h"
#include "core/base/sizes.h"
#include "core/base/threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

enum { MOST_THREADS = 256 };

uint32_t ts_crc32(uint32_t crc, const void *bytes, int64_t size)
{
    return ts_crc32_own(ts_isa_best(), crc, bytes, size);
}

uint32_t ts_crc32_join(uint32_t first, uint32_t second, int64_t second_size)
{
    return ts_crc32_own_join(first, second, second_size);
}

/* Counted once, because loops size their buffers by it. */
static int allowed;
static _Thread_local bool in_loop;

/* OMP_NUM_THREADS is what torchrun and job scripts already set. */
static void count_threads(void)
{
    const char *asked = getenv("OMP_NUM_THREADS");
    int64_t count = asked ? strtoll(asked, NULL, 10) : 0;
    cpu_set_t cores;
    if (count < 1 && sched_getaffinity(0, sizeof cores, &cores) == 0)
        count = CPU_COUNT(&cores);
    allowed = (int)ts_clamp(count, 1, MOST_THREADS);
}

int ts_thread_count(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, count_threads);
    return in_loop ? 1 : allowed;
}

typedef struct {
    void (*work)(void *context);
    void *context;
} task;

static void *perform(void *argument)
{
    const task *shared = argument;
    const bool nested = in_loop;
    in_loop = true;
    shared->work(shared->context);
    in_loop = nested;
    return NULL;
}

void ts_threads_run(int threads, void (*work)(void *context), void *context)
{
    task shared = {work, context};
    pthread_t others[MOST_THREADS];
    int started = 0;
    while (started < threads - 1 && pthread_create(&others[started], NULL, perform, &shared) == 0)
        started++;
    perform(&shared);
    while (started > 0)
        pthread_join(others[--started], NULL);
}
