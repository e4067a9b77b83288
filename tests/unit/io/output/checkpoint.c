#include "io/output/checkpoint.h"
#include "check.h"

#include <stdio.h>

TS_TEST(checkpoint, comes_back_whole_or_is_refused)
{
    ts_atomic_file partial = {0};
    const ts_atomic_file *output = &partial;
    ts_checkpoint saved = {{.batches = 9}, .writer = {"abc", 3}};
    ts_checkpoint loaded = {0};
    ts_atomic_file staged;
    ts_error error;
    TS_ASSERT_OK(ts_atomic_file_open(&partial, ts_test_path("stopped"), &error), error);
    TS_ASSERT_OK(ts_checkpoint_stage(&saved, output, true, &staged, &error), error);
    CU_ASSERT_FALSE(ts_checkpoint_exists(output));
    TS_ASSERT_OK(ts_atomic_file_commit(&staged, 1, &error), error);
    ts_atomic_file_close(&staged);
    CU_ASSERT_TRUE(ts_checkpoint_claim(output));
    CU_ASSERT_FALSE(ts_checkpoint_claim(output));

    TS_ASSERT_OK(ts_checkpoint_load(&loaded, output, &error), error);
    CU_ASSERT_EQUAL(loaded.plan.batches, 9);
    CU_ASSERT(loaded.writer.size == 3 && memcmp(loaded.writer.data, "abc", 3) == 0);
    FILE *file = fopen(ts_test_path("stopped.checkpoint"), "r+be");
    CU_ASSERT(fseek(file, -2, SEEK_END) == 0 && fputc(0xff, file) != EOF && fclose(file) == 0);
    TS_ASSERT_FAILS(ts_checkpoint_load(&loaded, output, &error), error, "is damaged");
    ts_checkpoint_free(&loaded);
    ts_atomic_file_close(&partial);
}
