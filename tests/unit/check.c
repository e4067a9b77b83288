/* The main of every unit test program. An argument names the one suite to run. */
#include "check.h"

#include <CUnit/Basic.h>
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static char folder[] = "/tmp/treeslice-unit-XXXXXX";
static atomic_long allocations_until_failure = -1;

void ts_test_register(const char *suite, const char *name, void (*test)(void))
{
    if (!CU_registry_initialized())
        CU_initialize_registry();
    CU_pSuite found = CU_get_suite(suite);
    CU_add_test(found ? found : CU_add_suite(suite, NULL, NULL), name, test);
}

void ts_test_status(ts_status status, const ts_error *error, const char *words, const char *file, unsigned line)
{
    ts_error spelt = status ? *error : (ts_error){0};
    ts_error_spell(&spelt, "--", '-');
    const int passed = words ? status != TS_OK && strstr(spelt.message, words) : status == TS_OK;
    CU_assertImplementation(passed, line, status ? spelt.message : "the call succeeded", file, "", !words);
}

const char *ts_test_path(const char *name)
{
    static char paths[8][PATH_MAX];
    static unsigned next;
    char *path = paths[next++ % 8];
    snprintf(path, PATH_MAX, "%s/%s", folder, name);
    return path;
}

/* The linker's --wrap sends the product's allocations here. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __real_posix_memalign(void **block, size_t alignment, size_t size);
int __wrap_posix_memalign(void **block, size_t alignment, size_t size);

int __wrap_posix_memalign(void **block, size_t alignment, size_t size)
{
    return allocations_until_failure-- == 0 ? ENOMEM : __real_posix_memalign(block, alignment, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

void ts_test_each_allocation(ts_status (*attempt)(void *context, ts_error *error), void *context)
{
    for (long spared = 0;; spared++) {
        ts_error error = {0};
        allocations_until_failure = spared;
        const ts_status status = attempt(context, &error);
        if (atomic_exchange(&allocations_until_failure, -1) >= 0) {
            CU_ASSERT(spared > 0);
            TS_ASSERT_OK(status, error);
            return;
        }
        TS_ASSERT_FAILS(status, error, "out of memory");
    }
}

static int remove_entry(const char *path, const struct stat *status, int flag, struct FTW *place)
{
    (void)status, (void)flag, (void)place;
    return remove(path);
}

int main(int argc, char **argv)
{
    if (!mkdtemp(folder))
        return EXIT_FAILURE;
    const CU_ErrorCode code = argc > 1 ? CU_basic_run_suite(CU_get_suite(argv[1])) : CU_basic_run_tests();
    const int failed = code != CUE_SUCCESS || CU_get_number_of_failures() > 0 || CU_get_number_of_tests_run() == 0;
    CU_cleanup_registry();
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
