/* Unit tests register themselves: TS_TEST(suite, name) { ... } in any file of tests/unit/LAYER/ is enough. */
#pragma once

#include "core/base/error.h"

#include <CUnit/CUnit.h>
#include <string.h>

void ts_test_register(const char *suite, const char *name, void (*test)(void));

#define TS_TEST(suite, name)                                                                                           \
    static void suite##_##name(void);                                                                                  \
    __attribute__((constructor)) static void register_##suite##_##name(void)                                           \
    {                                                                                                                  \
        ts_test_register(#suite, #name, suite##_##name);                                                               \
    }                                                                                                                  \
    static void suite##_##name(void)

/* Asserts that a call succeeded, and shows its message if not. Ends the test on failure. */
#define TS_ASSERT_OK(call, error) ts_test_status((call), &(error), NULL, __FILE__, __LINE__)

/* Asserts that a call failed with a message that holds `words`. */
#define TS_ASSERT_FAILS(call, error, words) ts_test_status((call), &(error), words, __FILE__, __LINE__)

void ts_test_status(ts_status status, const ts_error *error, const char *words, const char *file, unsigned line);

/* A path in a folder that is removed when the tests end. Valid until the eighth call after this one. */
const char *ts_test_path(const char *name);

/* Runs `attempt` with its first allocation failing, then its second, and so on until it succeeds, and asserts that
 * every failure was reported as one. `attempt` frees what it allocated; the sanitizer build checks that it does. */
void ts_test_each_allocation(ts_status (*attempt)(void *context, ts_error *error), void *context);
