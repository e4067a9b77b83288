#include "core/algo/offsets.h"
#include "check.h"

static const int64_t offsets[] = {0, 0, 3, 3, 3, 4, 9, 9};

TS_TEST(offsets, an_entry_is_found_past_empty_rows)
{
    const int64_t rows[] = {1, 1, 1, 4, 5, 5, 5, 5, 5};
    for (int entry = 0; entry < TS_COUNT(rows); entry++)
        CU_ASSERT_EQUAL(ts_offsets_find((ts_offsets){offsets, TS_COUNT(offsets) - 1}, entry), rows[entry]);
}

TS_TEST(offsets, a_refusal_names_the_position)
{
    ts_error error;
    TS_ASSERT_OK(ts_offsets_check(offsets, TS_COUNT(offsets), 0, 9, &error), error);
    TS_ASSERT_FAILS(ts_offsets_check(offsets, TS_COUNT(offsets), 100, 8, &error), error, "offset 106 is 9");
    TS_ASSERT_FAILS(ts_offsets_check((int64_t[]){0, 5, 4}, 3, 10, 9, &error), error, "offset 12 is 4, after 5");
    TS_ASSERT_FAILS(ts_offsets_check((int64_t[]){-1, 5}, 2, 0, 9, &error), error, "offset 0 is -1");
}
