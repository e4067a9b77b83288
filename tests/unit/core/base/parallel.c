#include "core/base/parallel.h"

#include "check.h"

#include <inttypes.h>
#include <pthread.h>

enum { TOTAL = 1000 };

static ts_status mark(void *context, ts_span chunk, void *scratch, ts_error *error)
{
    (void)scratch;
    (void)error;
    for (int64_t i = 0; i < chunk.count; i++)
        ((int *)context)[chunk.first + i]++;
    return TS_OK;
}

TS_TEST(parallel, visits_everything_once)
{
    for (int64_t size = 1; size < 2 * (int64_t)TOTAL; size *= 3) {
        ts_error error;
        int visits[TOTAL + 1] = {0};
        TS_ASSERT_OK(ts_parallel_try(TOTAL, size, mark, visits, &error), error);
        for (int i = 0; i <= TOTAL; i++)
            CU_ASSERT_EQUAL(visits[i], i < TOTAL);
    }
}

static ts_status fail_from(void *context, ts_span chunk, void *scratch, ts_error *error)
{
    (void)scratch;
    return chunk.first < *(const int64_t *)context ? TS_OK : ts_fail(error, "block at %" PRId64 ".", chunk.first);
}

TS_TEST(parallel, reports_the_earliest_failure)
{
    int64_t first_bad = 495;
    for (int attempt = 0; attempt < 50; attempt++) {
        ts_error error;
        TS_ASSERT_FAILS(ts_parallel_try(TOTAL, 10, fail_from, &first_bad, &error), error, "block at 500.");
    }
}

static void increment(void *context, int64_t first, int64_t end)
{
    for (int64_t i = first; i < end; i++)
        ((int *)context)[i]++;
}

static void *loop_at_each_grain(void *visits)
{
    for (int64_t grain = 1; grain <= 10 * (int64_t)TOTAL; grain *= 10)
        ts_parallel_for(TOTAL - 1, grain, increment, visits);
    return NULL;
}

TS_TEST(parallel, two_threads_may_run_loops_at_once)
{
    int visits[2][TOTAL] = {0};
    pthread_t other;
    CU_ASSERT_FATAL(pthread_create(&other, NULL, loop_at_each_grain, visits[1]) == 0);
    loop_at_each_grain(visits[0]);
    pthread_join(other, NULL);
    for (int i = 0; i < TOTAL; i++)
        CU_ASSERT(visits[0][i] == (i < TOTAL - 1 ? 5 : 0) && visits[1][i] == visits[0][i]);
}
