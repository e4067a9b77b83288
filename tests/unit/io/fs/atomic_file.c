#include "io/fs/atomic_file.h"
#include "check.h"
#include "io/output/checkpoint.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static int64_t size_of(const char *name)
{
    struct stat found;
    return stat(ts_test_path(name), &found) == 0 ? found.st_size : -1;
}

static void write_partial(ts_atomic_file *file, const char *name, int64_t size)
{
    ts_error error;
    TS_ASSERT_OK(ts_atomic_file_open(file, NULL, ts_test_path(name), true, &error), error);
    TS_ASSERT_OK(ts_atomic_file_clear(file, &error), error);
    TS_ASSERT_OK(ts_atomic_file_write(file, "0123456789", size, &error), error);
}

static void commit(const char *name, int64_t size)
{
    ts_atomic_file file;
    ts_error error;
    write_partial(&file, name, size);
    TS_ASSERT_OK(ts_atomic_file_commit(&file, &error), error);
    ts_atomic_file_close(&file);
}

TS_TEST(atomic_file, an_older_output_stays_until_a_commit)
{
    ts_atomic_file file;
    ts_error error;
    commit("kept", 3);
    TS_ASSERT_FAILS(ts_atomic_file_open(&file, NULL, ts_test_path("kept"), false, &error), error, "--force");
    write_partial(&file, "kept", 8);
    CU_ASSERT(size_of("kept") == 3 && size_of("kept.partial") == 8);
    ts_atomic_file_close(&file);
    CU_ASSERT(size_of("kept") == 3 && size_of("kept.partial") == -1);
    commit("kept", 5);
    CU_ASSERT(size_of("kept") == 5 && size_of("kept.partial") == -1);
}

TS_TEST(atomic_file, a_second_job_is_refused_and_harms_nothing)
{
    ts_atomic_file first;
    ts_atomic_file second;
    ts_error error;
    write_partial(&first, "contested", 4);
    TS_ASSERT_FAILS(ts_atomic_file_open(&second, NULL, ts_test_path("contested"), true, &error), error, "another job");
    ts_atomic_file_close(&second);
    TS_ASSERT_OK(ts_atomic_file_commit(&first, &error), error);
    ts_atomic_file_close(&first);
    CU_ASSERT_EQUAL(size_of("contested"), 4);
}

TS_TEST(atomic_file, an_input_is_refused_under_any_name)
{
    ts_error error;
    ts_inputs inputs = {0};
    commit("input", 2);
    TS_ASSERT_OK(ts_inputs_add(&inputs, ts_test_path("input"), &error), error);
    CU_ASSERT(link(ts_test_path("input"), ts_test_path("hard")) == 0 && symlink("input", ts_test_path("soft")) == 0);
    TS_ASSERT_FAILS(ts_atomic_file_check(&inputs, ts_test_path("hard"), true, &error), error, "is an input");
    TS_ASSERT_FAILS(ts_atomic_file_check(&inputs, ts_test_path("soft"), true, &error), error, "is an input");
    ts_inputs_free(&inputs);
}

TS_TEST(checkpoint, comes_back_whole_or_is_refused)
{
    ts_atomic_file output;
    ts_atomic_file staged;
    ts_buffer pending[TS_MAX_PARTS] = {[2] = {"abc", 3}};
    ts_buffer loaded[TS_MAX_PARTS] = {0};
    ts_checkpoint checkpoint = {.batches = 9, .cursor = {.batches = 4}};
    ts_error error;
    write_partial(&output, "stopped", 1);
    TS_ASSERT_OK(ts_checkpoint_stage(&output, checkpoint, pending, &staged, &error), error);
    CU_ASSERT_FALSE(ts_checkpoint_exists(&output));
    TS_ASSERT_OK(ts_atomic_file_commit(&staged, &error), error);
    ts_atomic_file_close(&staged);

    checkpoint = (ts_checkpoint){0};
    TS_ASSERT_OK(ts_checkpoint_load(&output, &checkpoint, loaded, &error), error);
    CU_ASSERT(checkpoint.batches == 9 && checkpoint.cursor.batches == 4);
    CU_ASSERT(loaded[2].size == 3 && memcmp(loaded[2].data, "abc", 3) == 0);
    FILE *file = fopen(ts_test_path("stopped.checkpoint"), "r+be");
    CU_ASSERT(fseek(file, 60, SEEK_SET) == 0 && fputc(0xff, file) != EOF && fclose(file) == 0);
    TS_ASSERT_FAILS(ts_checkpoint_load(&output, &checkpoint, loaded, &error), error, "is damaged");
    for (int column = 0; column < TS_MAX_PARTS; column++)
        ts_buffer_free(&loaded[column]);
    ts_atomic_file_close(&output);
}
