#include "core/batch/ragged.h"
#include "core/batch/summary.h"
#include "core/generate/bags.h"

#include "check.h"

enum { BAGS = 100 };

static const ts_bags_spec spec = {.seed = 5, .bags = BAGS, .rows = 1000, .average_length = 6};

/* Joins the shares of batches of `size` bags as the engine does, and compares them with one running sum. */
static void check_offsets_in_batches(const int64_t *lengths, int64_t size)
{
    ts_error error;
    ts_buffer share = {0};
    ts_extent place = {0};
    int64_t expected = 0;
    for (int64_t first = 0; first < BAGS; first += size) {
        ts_rebase rebase;
        const int64_t count = ts_min(size, BAGS - first);
        TS_ASSERT_OK(ts_offsets_from_lengths(lengths + first, count, first == 0, &share, &rebase, &error), error);
        for (int64_t i = 0; i < rebase.rebased; i++) {
            expected += place.count + i > 0 ? lengths[place.count + i - 1] : 0;
            CU_ASSERT_EQUAL(((const int64_t *)share.data)[i] + place.base, expected);
        }
        place.count += share.size / (int64_t)sizeof(int64_t);
        place.base += rebase.advance;
    }
    CU_ASSERT_EQUAL(place.count, BAGS + 1);
    CU_ASSERT_EQUAL(place.base, ts_random_bags_count(&spec));
    ts_buffer_free(&share);
}

TS_TEST(ragged, offsets_join_across_any_cut)
{
    int64_t lengths[BAGS];
    ts_random_bags_lengths(&spec, (ts_span){0, BAGS}, lengths);
    for (int64_t size = 1; size <= BAGS; size += 9)
        check_offsets_in_batches(lengths, size);
}

TS_TEST(ragged, random_entries_depend_on_their_position_alone)
{
    enum { ENTRIES = 64 };
    ts_bags_spec faulty = spec;
    faulty.corner_case = TS_CORNER_OUT_OF_BOUND;
    int64_t indices[ENTRIES];
    float weights[ENTRIES];
    ts_random_bags_entries(&faulty, (ts_span){0, ENTRIES}, ENTRIES, indices, weights);
    int outside = 0;
    for (int64_t i = 0; i < ENTRIES; i++) {
        int64_t index;
        float weight;
        ts_random_bags_entries(&faulty, (ts_span){i, 1}, ENTRIES, &index, &weight);
        CU_ASSERT(index == indices[i] && weight == weights[i]);
        outside += index >= faulty.rows;
    }
    CU_ASSERT_EQUAL(outside, 1);
}

TS_TEST(ragged, values_may_fall_only_where_a_row_starts)
{
    const ts_offsets rows = {(const int64_t[]){10, 10, 13, 13, 13, 15, 18}, 6};
    const int64_t values[] = {4, 5, 6, 1, 1, 0, 7, 3};
    CU_ASSERT_EQUAL(ts_find_unsorted(rows, (ts_span){10, 7}, values, false), -1);
    CU_ASSERT_EQUAL(ts_find_unsorted(rows, (ts_span){10, 8}, values, false), 17);
    CU_ASSERT_EQUAL(ts_find_unsorted(rows, (ts_span){10, 8}, values, true), 14);
    CU_ASSERT_EQUAL(ts_find_unsorted(rows, (ts_span){14, 3}, values + 4, true), -1);
}
