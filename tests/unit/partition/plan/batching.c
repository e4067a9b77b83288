#include "partition/plan/batching.h"
#include "check.h"
#include "core/algo/random.h"

enum { ROWS = 200 };

TS_TEST(cuts, even_batches_cover_everything_once)
{
    const int64_t totals[] = {0, 1, 63, 64, 65, ((int64_t)1 << 33) + 5};
    for (int i = 0; i < TS_COUNT(totals); i++) {
        const ts_even_batches cuts = ts_batch_evenly(totals[i], 8, totals[i] > 100 ? TS_GIB : 512);
        int64_t next = 0;
        CU_ASSERT(cuts.batches >= 1);
        for (int64_t index = 0; index < cuts.batches; index++) {
            const ts_span batch = ts_even_batch(cuts, index);
            CU_ASSERT(batch.first == next && (batch.count > 0 || totals[i] == 0));
            next += batch.count;
        }
        CU_ASSERT_EQUAL(next, totals[i]);
    }
}

static void check_batches(const ts_row_batches *cuts, const int64_t *offsets)
{
    int64_t row = 0;
    int64_t entry = 0;
    for (int64_t index = 0; index < cuts->batches; index++) {
        const ts_row_batch batch = ts_row_batches_at(cuts, index);
        CU_ASSERT(batch.rows.first == row && batch.entries.first == entry);
        CU_ASSERT_EQUAL(batch.skipped, entry - offsets[row]);
        row += batch.rows.count - batch.open_ended;
        entry += batch.entries.count;
        CU_ASSERT(batch.open_ended ? entry > offsets[row] && entry < offsets[row + 1] : entry == offsets[row]);
        if (cuts->whole_rows)
            CU_ASSERT_FALSE(batch.open_ended)
        else
            CU_ASSERT(batch.entries.count * cuts->entry_cost <= cuts->batch_bytes + 2 * cuts->entry_cost)
    }
    CU_ASSERT(row == ROWS && entry == offsets[ROWS]);
}

TS_TEST(cuts, row_batches_cover_everything_once_and_spread_a_huge_row)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        ts_random random = ts_random_at(seed, 0, 0);
        ts_span rows[ROWS];
        int64_t offsets[ROWS + 1] = {0};
        for (int i = 0; i < ROWS; i++) {
            rows[i].first = offsets[i];
            rows[i].count = ts_random_below(&random, ts_random_below(&random, 50) == 0 ? 5000 : 4);
            offsets[i + 1] = offsets[i] + rows[i].count;
        }
        ts_row_batches cuts = {1 + ts_random_below(&random, 2000), 8, 1 + ts_random_below(&random, 16), seed % 3 == 0};
        cuts.chunk = ts_random_below(&random, 12);
        const int64_t split = ts_random_below(&random, ROWS);
        ts_error error;
        TS_ASSERT_OK(ts_row_batches_add(&cuts, rows, split, &error), error);
        TS_ASSERT_OK(ts_row_batches_add(&cuts, rows + split, ROWS - split, &error), error);
        TS_ASSERT_OK(ts_row_batches_finish(&cuts, &error), error);
        check_batches(&cuts, offsets);
        ts_row_batches_free(&cuts);
    }
}

TS_TEST(cuts, row_batches_end_where_chunks_do)
{
    for (int64_t length = 2; length < 3000; length += 1 + length / 3) {
        ts_span rows[ROWS];
        int64_t offsets[ROWS + 1] = {0};
        for (int i = 0; i < ROWS; i++) {
            rows[i] = (ts_span){7 + offsets[i], length};
            offsets[i + 1] = offsets[i] + length;
        }
        ts_row_batches cuts = {.batch_bytes = 2000, .row_cost = 4, .entry_cost = 8, .chunk = 25};
        ts_error error;
        TS_ASSERT_OK(ts_row_batches_add(&cuts, rows, ROWS, &error), error);
        TS_ASSERT_OK(ts_row_batches_finish(&cuts, &error), error);
        check_batches(&cuts, offsets);
        CU_ASSERT(cuts.batches > 1 && cuts.batches <= 1 + ROWS * (4 + 8 * length) / 1500);
        for (int64_t index = 1; index < cuts.batches; index++)
            CU_ASSERT_EQUAL((7 + ts_row_batches_at(&cuts, index).entries.first) % 25, 0);
        ts_row_batches_free(&cuts);
    }
}

TS_TEST(cuts, no_rows_make_one_empty_batch)
{
    ts_row_batches cuts = {1024, 8, 8};
    ts_error error;
    TS_ASSERT_OK(ts_row_batches_finish(&cuts, &error), error);
    CU_ASSERT(cuts.batches == 1 && ts_row_batches_at(&cuts, 0).rows.count == 0);
    ts_row_batches_free(&cuts);
}
