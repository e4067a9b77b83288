#include "core/base/parallel.h"

#include "check.h"

#include <inttypes.h>

enum { TOTAL = 1000 };

static ts_status mark(void *context, ts_span block, ts_buffer *work, ts_error *error)
{
    (void)work;
    (void)error;
    for (int64_t i = 0; i < block.count; i++)
        ((int *)context)[block.first + i]++;
    return TS_OK;
}

TS_TEST(scan, visits_everything_once)
{
    for (int64_t size = 1; size < 2 * (int64_t)TOTAL; size *= 3) {
        ts_error error;
        int visits[TOTAL + 1] = {0};
        TS_ASSERT_OK(ts_parallel_try(TOTAL, size, mark, visits, &error), error);
        for (int i = 0; i <= TOTAL; i++)
            CU_ASSERT_EQUAL(visits[i], i < TOTAL);
    }
}

static ts_status fail_from(void *context, ts_span block, ts_buffer *work, ts_error *error)
{
    (void)work;
    return block.first < *(const int64_t *)context ? TS_OK : ts_fail(error, "block at %" PRId64 ".", block.first);
}

TS_TEST(scan, reports_the_earliest_failure)
{
    int64_t first_bad = 495;
    for (int attempt = 0; attempt < 50; attempt++) {
        ts_error error;
        TS_ASSERT_FAILS(ts_parallel_try(TOTAL, 10, fail_from, &first_bad, &error), error, "block at 500.");
    }
}
