#include "io/output/checkpoint.h"
#include "check.h"

#include <stdio.h>

TS_TEST(checkpoint, comes_back_whole_or_is_refused)
{
    const char *output = ts_test_path("stopped");
    ts_checkpoint saved = {{.batches = 9}, {"abc", 3}};
    ts_checkpoint loaded = {0};
    ts_atomic_file staged;
    ts_error error;
    TS_ASSERT_OK(ts_checkpoint_stage(&saved, output, NULL, &staged, &error), error);
    CU_ASSERT_FALSE(ts_checkpoint_exists(output));
    TS_ASSERT_OK(ts_atomic_file_commit(&staged, &error), error);
    ts_atomic_file_close(&staged);

    TS_ASSERT_OK(ts_checkpoint_load(&loaded, output, &error), error);
    CU_ASSERT_EQUAL(loaded.plan.batches, 9);
    CU_ASSERT(loaded.writer.size == 3 && memcmp(loaded.writer.data, "abc", 3) == 0);
    FILE *file = fopen(ts_test_path("stopped.checkpoint"), "r+be");
    CU_ASSERT(fseek(file, -2, SEEK_END) == 0 && fputc(0xff, file) != EOF && fclose(file) == 0);
    TS_ASSERT_FAILS(ts_checkpoint_load(&loaded, output, &error), error, "is damaged");
    ts_buffer_free(&loaded.writer);
}
