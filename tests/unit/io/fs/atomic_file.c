#include "io/fs/atomic_file.h"
#include "check.h"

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
