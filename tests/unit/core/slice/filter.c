#include "core/slice/filter.h"
#include "check.h"
#include "core/algo/random.h"

#include <stdlib.h>

enum { MOST = 700, WIDEST = 24, TRIALS = 600 };

/* The specification: an index's first place on an axis, or -1. */
static int64_t place_of(const ts_axis *axis, int64_t index)
{
    for (int64_t place = 0; axis->listed && place < axis->count; place++)
        if (axis->list[place] == index)
            return place;
    const int64_t distance = index - axis->first;
    if (axis->listed || distance < 0 || distance % axis->step != 0 || distance / axis->step >= axis->count)
        return -1;
    return distance / axis->step;
}

/* Lengths lie on both sides of what each width holds, and lists need direct tables and hashed ones. */
static void draw_axis(ts_random *random, ts_selection *selection, ts_buffer *lists)
{
    static const int64_t lengths[] = {1, 9, 300, 1 << 24, INT32_MAX, 1LL << 31, 1LL << 33, INT64_MAX};
    const int64_t length = lengths[ts_random_below(random, TS_COUNT(lengths))];
    ts_selection_init(selection, 1, &length);
    const int64_t kind = ts_random_below(random, 5);
    const int64_t start = ts_random_below(random, length) >> ts_random_below(random, 4);
    const int64_t step = kind < 2 ? 1 : 1 + ts_random_below(random, kind == 2 ? 12 : length);
    if (kind > 0 && kind < 4)
        ts_axis_set_range(selection->axis, start, length - ts_random_below(random, length - start), step);
    if (kind < 4)
        return;
    ts_error error;
    ts_buffer indices = {0};
    for (int64_t left = ts_random_below(random, 40); left > 0; left--)
        TS_ASSERT_OK(ts_buffer_append(&indices, &(int64_t){ts_random_below(random, length)}, 8, &error), error);
    TS_ASSERT_OK(ts_selection_take(selection, 0, &indices, false, lists, &error), error);
    TS_ASSERT_OK(ts_selection_invert(selection, 0, lists, &error), error);
    ts_buffer_free(&indices);
}

/* Draws coordinates that are selected, next to one that is, or anywhere. */
static void draw_coordinates(ts_random *random, const ts_axis *axis, void *coordinates, int64_t count, int width)
{
    const int64_t last = ts_min(axis->length - 1, width == 4 ? INT32_MAX : INT64_MAX);
    const double aimed = axis->count > 0 ? pow(ts_random_unit(random), 3) * 1.5 : 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t coordinate = ts_random_below(random, last + 1);
        if (ts_random_unit(random) < aimed)
            coordinate = ts_axis_at(axis, ts_random_below(random, axis->count));
        if (aimed < 1 && ts_random_below(random, 8) == 0)
            coordinate += ts_random_below(random, 3) - 1;
        ts_integers_set(coordinates, width, i, ts_clamp(coordinate, 0, last));
    }
}

typedef struct {
    int64_t count, value_width;
    ts_selection selection[2];
    ts_buffer lists[2];
    int width[2];
    int64_t coordinates[2][MOST];
    unsigned char values[MOST * WIDEST];
} example;

static void draw_example(example *drawn, ts_random *random)
{
    static const int64_t widths[] = {1, 2, 3, 4, 8, 16, WIDEST};
    drawn->count = ts_random_below(random, 4) ? ts_random_below(random, MOST) : 64 * ts_random_below(random, 4);
    drawn->value_width = widths[ts_random_below(random, TS_COUNT(widths))];
    for (int k = 0; k < 2; k++) {
        drawn->width[k] = 4 << ts_random_below(random, 2);
        draw_axis(random, &drawn->selection[k], &drawn->lists[k]);
        draw_coordinates(random, drawn->selection[k].axis, drawn->coordinates[k], drawn->count, drawn->width[k]);
    }
    for (int64_t i = 0; i < drawn->count * drawn->value_width; i++)
        drawn->values[i] = (unsigned char)ts_random_bits(random);
}

/* Packs a copy that has no more slack than the contract promises: in place, or into another block. */
static void *packed(const ts_filter *filter, const ts_axis *axis, const void *from, int64_t width, bool in_place)
{
    ts_error error;
    void *to = ts_allocate(in_place ? filter->count : filter->kept, width, &error);
    if (in_place)
        from = memcpy(to, from, (size_t)(filter->count * width));
    if (axis)
        ts_filter_pack_places(filter, axis, to, from, (int)width);
    else
        ts_filter_pack(filter, to, from, width);
    return to;
}

/* Returns how many entries were kept, or -1 if the filter and the specification disagree. */
static int64_t run_filter(const example *drawn, ts_isa isa, bool in_place)
{
    ts_error error;
    ts_buffer scratch = {0};
    ts_filter filter;
    TS_ASSERT_OK(ts_filter_start(&filter, isa, drawn->count, &scratch, &error), error);
    bool right = true;
    for (int k = 0; k < 2; k++)
        right &= ts_filter_mark(&filter, drawn->selection[k].axis, drawn->coordinates[k], drawn->width[k]) == -1;
    ts_filter_count(&filter);
    void *places[2];
    for (int k = 0; k < 2; k++)
        places[k] = packed(&filter, drawn->selection[k].axis, drawn->coordinates[k], drawn->width[k], in_place);
    const int64_t width = drawn->value_width;
    char *values = packed(&filter, NULL, drawn->values, width, in_place);

    int64_t kept = 0;
    for (int64_t i = 0; i <= drawn->count && right; i++) {
        int64_t offset = i;
        ts_filter_offsets(&filter, &offset, 1);
        right = offset == kept;
        int64_t place[2] = {-1, -1};
        for (int k = 0; k < 2 && i < drawn->count; k++)
            place[k] = place_of(drawn->selection[k].axis,
                                ts_integers_at((ts_integers){drawn->coordinates[k], MOST, drawn->width[k]}, i));
        if (place[0] < 0 || place[1] < 0)
            continue;
        right =
            right && kept < filter.kept && memcmp(values + kept * width, drawn->values + i * width, (size_t)width) == 0;
        for (int k = 0; k < 2 && right; k++)
            right = ts_integers_at((ts_integers){places[k], filter.kept, drawn->width[k]}, kept) == place[k];
        kept++;
    }
    free(places[0]);
    free(places[1]);
    free(values);
    ts_buffer_free(&scratch);
    return right && kept == filter.kept ? kept : -1;
}

TS_TEST(filter, keeps_what_a_plain_loop_keeps)
{
    int partly_kept = 0;
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        ts_random random = ts_random_at(1, 0, trial);
        example drawn = {0};
        draw_example(&drawn, &random);
        for (ts_isa isa = TS_PORTABLE; isa <= ts_isa_best(); isa++) {
            const int64_t kept = run_filter(&drawn, isa, trial % 2);
            CU_ASSERT(kept >= 0);
            partly_kept += isa == TS_PORTABLE && kept > 0 && kept < drawn.count;
        }
        ts_buffer_free(&drawn.lists[0]);
        ts_buffer_free(&drawn.lists[1]);
    }
    CU_ASSERT(partly_kept > TRIALS / 3);
}

static void check_outside(ts_isa isa, int width, int64_t length, int64_t coordinate)
{
    enum { COUNT = 150 };
    ts_selection selection;
    ts_selection_init(&selection, 1, &length);
    ts_axis_set_range(selection.axis, 2, 9, coordinate % 2 ? 1 : 3);
    ts_error error;
    ts_buffer scratch = {0};
    for (int64_t entry = 0; entry < COUNT; entry++) {
        int64_t coordinates[COUNT] = {0};
        ts_integers_set(coordinates, width, entry, coordinate);
        ts_filter filter;
        TS_ASSERT_OK(ts_filter_start(&filter, isa, COUNT, &scratch, &error), error);
        CU_ASSERT_EQUAL(ts_filter_mark(&filter, selection.axis, coordinates, width), length > 0 ? entry : 0);
    }
    ts_buffer_free(&scratch);
}

TS_TEST(filter, finds_a_coordinate_outside_the_axis_in_any_lane)
{
    for (ts_isa isa = TS_PORTABLE; isa <= ts_isa_best(); isa++) {
        for (int width = 4; width <= 8; width += 4) {
            check_outside(isa, width, 0, 0);
            check_outside(isa, width, 10, 10);
            check_outside(isa, width, 10, INT32_MAX);
            check_outside(isa, width, INT64_MAX, -1);
            check_outside(isa, width, INT64_MAX, width == 4 ? INT32_MIN : INT64_MIN);
        }
        check_outside(isa, 8, 10, (int64_t)1 << 32);
    }
}
