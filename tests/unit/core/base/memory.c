#include "core/base/memory.h"
#include "check.h"

static ts_status count_up(void *context, ts_error *error)
{
    enum { COUNT = 100000 };
    (void)context;
    ts_buffer buffer = {0};
    ts_status status = TS_OK;
    for (int32_t i = 0; i < COUNT && status == TS_OK; i++)
        status = ts_buffer_append(&buffer, &i, sizeof i, error);
    int wrong = 0;
    for (int32_t i = 0; i < buffer.size / 4; i++)
        wrong += ((const int32_t *)buffer.data)[i] != i;
    CU_ASSERT(wrong == 0 && (uintptr_t)buffer.data % 64 == 0);
    ts_buffer_free(&buffer);
    return status;
}

TS_TEST(memory, a_buffer_keeps_its_bytes_as_it_grows_or_fails_to)
{
    ts_test_each_allocation(count_up, NULL);
}

TS_TEST(memory, sizes_that_overflow_are_refused)
{
    ts_buffer buffer = {0};
    ts_error error;
    TS_ASSERT_FAILS(ts_buffer_resize(&buffer, (int64_t)1 << 62, 4, &error), error, "out of memory");
    TS_ASSERT_FAILS(ts_buffer_resize(&buffer, -1, 4, &error), error, "out of memory");
    CU_ASSERT_PTR_NULL(ts_allocate((int64_t)1 << 32, (int64_t)1 << 32, &error));
}
