#include "core/slice/selection.h"
#include "check.h"

static const int64_t shape[] = {10, 20, 30};

static bool is_range(const ts_axis *axis, int64_t first, int64_t step, int64_t count)
{
    return !axis->listed && axis->first == first && axis->step == step && axis->count == count;
}

static ts_status parse(ts_selection *selection, const char *text, ts_error *error)
{
    ts_selection_init(selection, 3, shape);
    return ts_selection_parse(selection, text, error);
}

TS_TEST(selection, follows_numpys_notation)
{
    static const struct {
        const char *text;
        int axis;
        int64_t first, step, count;
    } cases[] = {
        {":", 0, 0, 1, 10},
        {"2:5", 0, 2, 1, 3},
        {"2:5", 1, 0, 1, 20},
        {"-3:", 0, 7, 1, 3},
        {"-99:99", 0, 0, 1, 10},
        {"5:2", 0, 0, 1, 0},
        {"1::4", 0, 1, 4, 3},
        {"-1", 0, 9, 1, 1},
        {"...,:-1", 2, 0, 1, 29},
        {"0,...,3,4", 1, 3, 1, 1},
        {" [ : , 4: ] ", 1, 4, 1, 16},
        {"3:4:,", 0, 3, 1, 1},
        {"-99999999999999999999::99999999999999999999", 0, 0, 1, 1},
    };
    ts_selection selection;
    ts_error error;
    for (int i = 0; i < TS_COUNT(cases); i++) {
        TS_ASSERT_OK(parse(&selection, cases[i].text, &error), error);
        CU_ASSERT(is_range(&selection.axis[cases[i].axis], cases[i].first, cases[i].step, cases[i].count));
    }
}

TS_TEST(selection, refuses_what_numpy_does)
{
    static const char *const malformed[] = {"", " ", ",", "1,,2", "1 2", "a:b", "1:2:3:4", "1.5", "[1", "1]", "[1]2"};
    ts_selection selection;
    ts_error error;
    for (int i = 0; i < TS_COUNT(malformed); i++)
        TS_ASSERT_FAILS(parse(&selection, malformed[i], &error), error, "is not a selection");
    TS_ASSERT_FAILS(parse(&selection, "::0", &error), error, "must be positive");
    TS_ASSERT_FAILS(parse(&selection, ":,-21", &error), error, "index -21 is outside axis 1");
    TS_ASSERT_FAILS(parse(&selection, "...,1,...", &error), error, "more than one");
    TS_ASSERT_FAILS(parse(&selection, "1,1,1,1", &error), error, "has 4 axes");
}

static ts_status take(ts_selection *selection, int axis, const int64_t *list, int64_t count, bool filters,
                      ts_buffer *lists, ts_error *error)
{
    ts_buffer indices = {0};
    const bool failed = ts_buffer_append(&indices, list, count * 8, error) ||
                        ts_selection_take(selection, axis, &indices, filters, lists, error) ||
                        ts_selection_invert(selection, axis, lists, error);
    ts_buffer_free(&indices);
    return failed ? TS_FAILED : TS_OK;
}

static ts_status take_three_lists(void *unused, ts_error *error)
{
    (void)unused;
    const int64_t list[] = {7, -1, 7, 0, 7};
    const int64_t even[] = {2, 5, 8};
    ts_selection selection;
    ts_buffer lists = {0};
    ts_selection_init(&selection, 3, shape);
    const bool failed = take(&selection, 0, list, 5, false, &lists, error) ||
                        take(&selection, 1, list, 5, true, &lists, error) ||
                        take(&selection, 2, even, 3, false, &lists, error);
    if (!failed) {
        const ts_axis *axis = selection.axis;
        CU_ASSERT(axis[0].count == 5 && axis[0].repeats == 3 && !axis[0].increasing);
        CU_ASSERT(ts_axis_at(&axis[0], 1) == 9 && ts_id_map_find(&axis[0].places, 7) == 0);
        CU_ASSERT(axis[0].next[0] == 2 && axis[0].next[2] == 4 && axis[0].next[4] == -1);
        CU_ASSERT(axis[1].count == 3 && axis[1].increasing && ts_axis_at(&axis[1], 2) == 19);
        CU_ASSERT(is_range(&axis[2], 2, 3, 3));
    }
    ts_buffer_free(&lists);
    return failed ? TS_FAILED : TS_OK;
}

TS_TEST(selection, lists_reorder_filter_or_become_ranges)
{
    ts_test_each_allocation(take_three_lists, NULL);
}

TS_TEST(selection, runs_end_with_the_last_axis)
{
    ts_selection selection;
    ts_error error;
    TS_ASSERT_OK(parse(&selection, "2:,1::3,10:15", &error), error);
    const ts_span run = ts_axes_run((ts_axes){selection.axis, 3}, (ts_span){(1 * 7 + 2) * 5 + 3, 99});
    CU_ASSERT(run.first == (3 * 20 + 7) * 30 + 13 && run.count == 2);
}
