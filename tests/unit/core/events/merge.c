#include "core/events/merge.h"

#include "check.h"
#include "core/algo/random.h"

#include <stdlib.h>

enum { RUNS = 4, USERS = 6, LONGEST = 40, MOST = RUNS * USERS * LONGEST };

/* An event's item is its place among all runs, which also breaks ties. */
typedef struct {
    int64_t user, time, item;
} event;

static int compare_events(const void *a, const void *b)
{
    const event *x = a, *y = b;
    if (x->user != y->user)
        return x->user < y->user ? -1 : 1;
    if (x->time != y->time)
        return x->time < y->time ? -1 : 1;
    return x->item < y->item ? -1 : 1;
}

/* Appends a piece of many ties to both forms. */
static ts_status draw_piece(ts_random *random, int64_t user, ts_pieces *pieces, event *all, int64_t *count,
                            ts_error *error)
{
    const ts_piece piece = {user, *count, ts_random_below(random, LONGEST)};
    for (int64_t time = ts_random_below(random, 9) - 9; *count < piece.first + piece.count; ++*count) {
        time += ts_random_below(random, 2);
        all[*count] = (event){user, time, *count};
        if (ts_buffer_append(&pieces->values, count, sizeof *count, error) ||
            ts_buffer_append(&pieces->times, &time, sizeof time, error))
            return TS_FAILED;
    }
    return piece.count > 0 ? ts_buffer_append(&pieces->pieces, &piece, sizeof piece, error) : TS_OK;
}

static ts_status merge_and_check(void *seed, ts_error *error)
{
    static event all[MOST];
    ts_random random = ts_random_at(*(const uint64_t *)seed, 0, 0);
    ts_pieces pieces = {0};
    ts_merged merged = {0};
    int64_t count = 0;
    bool failed = false;
    for (int i = 0; i < RUNS * USERS && !failed; i++)
        failed = draw_piece(&random, i % USERS, &pieces, all, &count, error);
    failed = failed || ts_pieces_merge(&pieces, sizeof(int64_t), &merged, error);
    qsort(all, (size_t)count, sizeof *all, compare_events);
    const ts_pair *user = merged.users.data;
    for (int64_t i = 0; i < count && !failed; i++) {
        user += i == user->value;
        CU_ASSERT(user->key == all[i].user && ((const int64_t *)merged.times.data)[i] == all[i].time &&
                  ((const int64_t *)merged.values.data)[i] == all[i].item);
    }
    ts_pieces_free(&pieces);
    ts_merged_free(&merged);
    return failed ? TS_FAILED : TS_OK;
}

TS_TEST(merge, agrees_with_a_plain_sort_whichever_allocation_fails)
{
    for (uint64_t seed = 0; seed < 8; seed++)
        ts_test_each_allocation(merge_and_check, &seed);
}
