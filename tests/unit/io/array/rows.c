/* Every stored form of the same rows reads as the same offsets. */
#include "io/array/rows.h"
#include "check.h"
#include "core/algo/random.h"

#include <stdio.h>
#include <stdlib.h>

enum { PERIOD = 2500, ROWS = 4 * PERIOD, LONGEST = 6, LONG_ROW = 9000, PICKS = 50 };

static int64_t offsets[ROWS + 1];

/* One row spans several entries of the skip index, and a long run of rows is empty. */
static void make_offsets(void)
{
    ts_random random = ts_random_at(1, 0, 0);
    for (int row = 0; row < ROWS; row++)
        offsets[row + 1] = offsets[row] + (row == 17         ? LONG_ROW
                                           : row / 1000 == 3 ? 0
                                                             : ts_random_below(&random, LONGEST));
}

static void store(ts_array *array, ts_rows_form form)
{
    static int32_t stored[ROWS * LONGEST + LONG_ROW];
    int64_t count = 0;
    for (int row = 0; row < ROWS; row++) {
        const int64_t base = form == TS_ROWS_RESTARTING ? offsets[row - row % PERIOD] : 0;
        if (form == TS_ROWS_OFFSETS ? row == 0 : form == TS_ROWS_RESTARTING && row % PERIOD == 0)
            stored[count++] = 0;
        if (form == TS_ROWS_COORDINATES)
            while (count < offsets[row + 1])
                stored[count++] = row;
        else
            stored[count++] = (int32_t)(offsets[row + 1] - (form == TS_ROWS_LENGTHS ? offsets[row] : base));
    }
    FILE *file = fopen(ts_test_path("rows"), "wbe");
    CU_ASSERT(fwrite(stored, (size_t)count * sizeof *stored, 1, file) == 1 && fclose(file) == 0);
    ts_error error;
    TS_ASSERT_OK(ts_array_open_raw(array, NULL, ts_test_path("rows"), 0, TS_INT32, 1, &count, &error), error);
}

static ts_status read_everywhere(void *context, ts_error *error)
{
    static int64_t found[ROWS + 1];
    ts_rows rows = *(const ts_rows *)context;
    ts_random random = ts_random_at(2, 0, 0);
    int64_t which[PICKS];
    ts_span entries[PICKS];
    ts_status status = ts_rows_open(&rows, error);
    for (int i = 0; i < PICKS && status == TS_OK; i++) {
        which[i] = i == 0 ? ROWS - 1 : ts_random_below(&random, ROWS);
        const ts_span span = {which[i], ts_random_below(&random, ROWS - which[i] + 1)};
        status = ts_rows_offsets(&rows, span, found, error);
        CU_ASSERT(status || memcmp(found, offsets + span.first, (size_t)(span.count + 1) * sizeof *found) == 0);
    }
    if (status == TS_OK)
        status = ts_rows_locate(&rows, which, PICKS, entries, error);
    for (int i = 0; i < PICKS && status == TS_OK; i++)
        CU_ASSERT(entries[i].first == offsets[which[i]] &&
                  entries[i].first + entries[i].count == offsets[which[i] + 1]);
    ts_rows_free(&rows);
    return status;
}

TS_TEST(rows, every_form_gives_the_same_offsets_and_reports_each_failed_allocation)
{
    make_offsets();
    for (ts_rows_form form = TS_ROWS_OFFSETS; form <= TS_ROWS_COORDINATES; form++) {
        ts_array array = {0};
        store(&array, form);
        ts_test_each_allocation(read_everywhere, &(ts_rows){&array, form, ROWS, offsets[ROWS], PERIOD});
        ts_array_close(&array);
    }
}

TS_TEST(rows, a_wrong_total_is_refused_in_every_form_that_stores_one)
{
    make_offsets();
    for (ts_rows_form form = TS_ROWS_OFFSETS; form < TS_ROWS_COORDINATES; form++) {
        ts_array array = {0};
        ts_error error;
        store(&array, form);
        ts_rows rows = {&array, form, ROWS, offsets[ROWS] + 1, PERIOD};
        TS_ASSERT_FAILS(ts_rows_open(&rows, &error), error, "but there are");
        ts_rows_free(&rows);
        ts_array_close(&array);
    }
}
