#include "io/fs/atomic_file.h"
#include "check.h"

#include <stdio.h>
#include <sys/file.h>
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
    *file = (ts_atomic_file){.force = true};
    TS_ASSERT_OK(ts_atomic_file_open(file, ts_test_path(name), &error), error);
    TS_ASSERT_OK(ts_atomic_file_clear(file, &error), error);
    TS_ASSERT_OK(ts_atomic_file_write(file, "0123456789", size, &error), error);
}

static void commit(const char *name, int64_t size)
{
    ts_atomic_file file;
    ts_error error;
    write_partial(&file, name, size);
    TS_ASSERT_OK(ts_atomic_file_commit(&file, 1, &error), error);
    ts_atomic_file_close(&file);
}

TS_TEST(atomic_file, an_older_output_stays_until_a_commit)
{
    ts_atomic_file file = {0};
    ts_error error;
    commit("kept", 3);
    TS_ASSERT_FAILS(ts_atomic_file_open(&file, ts_test_path("kept"), &error), error, "--force");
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
    ts_atomic_file second = {0};
    ts_error error;
    write_partial(&first, "contested", 4);
    TS_ASSERT_FAILS(ts_atomic_file_open(&second, ts_test_path("contested"), &error), error, "another job");
    ts_atomic_file_close(&second);
    TS_ASSERT_OK(ts_atomic_file_commit(&first, 1, &error), error);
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
    TS_ASSERT_FAILS(ts_atomic_file_check(&(ts_atomic_file){&inputs, true}, ts_test_path("hard"), &error), error,
                    "is an input");
    TS_ASSERT_FAILS(ts_atomic_file_check(&(ts_atomic_file){&inputs, true}, ts_test_path("soft"), &error), error,
                    "is an input");
    ts_inputs_free(&inputs);
}

static void unlock(const ts_atomic_file *file)
{
    CU_ASSERT_EQUAL(flock(file->descriptor, LOCK_UN), 0);
}

TS_TEST(atomic_file, without_locks_the_later_job_wins_and_the_earlier_one_fails)
{
    for (int resumes = 0; resumes < 2; resumes++) {
        ts_atomic_file first;
        ts_atomic_file second = {.force = true};
        ts_error error;
        write_partial(&first, "unlocked", 4);
        unlock(&first);
        TS_ASSERT_OK(ts_atomic_file_open(&second, ts_test_path("unlocked"), &error), error);
        TS_ASSERT_OK(resumes ? ts_atomic_file_adopt(&second, false, &error) : ts_atomic_file_clear(&second, &error),
                     error);
        TS_ASSERT_OK(ts_atomic_file_write(&first, "intruding", 9, &error), error);
        TS_ASSERT_FAILS(ts_atomic_file_commit(&first, 1, &error), error, "another job");
        ts_atomic_file_close(&first);
        TS_ASSERT_OK(ts_atomic_file_commit(&second, 1, &error), error);
        ts_atomic_file_close(&second);
        CU_ASSERT_EQUAL(size_of("unlocked"), resumes ? 4 : 0);
    }
}

TS_TEST(atomic_file, two_files_are_committed_together_or_not_at_all)
{
    ts_atomic_file files[2];
    ts_error error;
    commit("examples", 1);
    commit("test", 2);
    write_partial(&files[0], "examples", 3);
    write_partial(&files[1], "test", 4);
    CU_ASSERT_EQUAL(rename(ts_test_path("test.partial"), ts_test_path("elsewhere")), 0);
    TS_ASSERT_FAILS(ts_atomic_file_commit(files, 2, &error), error, "was removed");
    CU_ASSERT(size_of("examples") == 1 && size_of("test") == 2);
    CU_ASSERT_EQUAL(rename(ts_test_path("elsewhere"), ts_test_path("test.partial")), 0);
    TS_ASSERT_OK(ts_atomic_file_commit(files, 2, &error), error);
    CU_ASSERT(size_of("examples") == 3 && size_of("test") == 4);
    ts_atomic_file_close(&files[0]);
    ts_atomic_file_close(&files[1]);
}
