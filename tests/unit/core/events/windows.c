#include "core/events/windows.h"

#include "check.h"

#include <stdlib.h>

enum { LENGTH = 24, SLACK = TS_SLACK / sizeof(int32_t) };

static void check_windows(ts_window_rule rule, ts_span positions)
{
    int32_t items[LENGTH + SLACK];
    for (int i = 0; i < TS_COUNT(items); i++)
        items[i] = 100 + i;
    int32_t targets[LENGTH];
    int32_t histories[LENGTH * LENGTH + SLACK];
    int64_t users[LENGTH];
    int64_t ends[LENGTH];
    ts_windows windows = {sizeof(int32_t), (char *)targets, (char *)histories, users, ends, {0}};
    ts_windows_add(&windows, rule, 7, (const char *)(items + positions.first), positions);

    int64_t example = 0;
    int64_t entry = 0;
    for (int64_t at = ts_max(positions.first, rule.min_history); at < positions.first + positions.count; at++) {
        for (int64_t earlier = ts_max(at - rule.history, 0); earlier < at; earlier++)
            CU_ASSERT_FATAL(histories[entry++] == items[earlier]);
        CU_ASSERT_FATAL(targets[example] == items[at] && users[example] == 7 && ends[example] == entry);
        example++;
    }
    const ts_window_sizes sizes = ts_windows_measure(rule, positions);
    CU_ASSERT(sizes.examples == example && windows.filled.examples == example);
    CU_ASSERT(sizes.entries == entry && windows.filled.entries == entry);
}

TS_TEST(windows, any_part_of_a_sequence_agrees_with_plain_loops)
{
    for (int64_t history = 1; history < LENGTH + 4; history += 4)
        for (int64_t fewest = 0; fewest < LENGTH + 4; fewest += 3)
            for (int64_t first = 0; first <= LENGTH; first += 2)
                for (int64_t count = 0; first + count <= LENGTH; count += 3)
                    check_windows((ts_window_rule){history, fewest}, (ts_span){first, count});
    CU_ASSERT(ts_windows_measure((ts_window_rule){INT32_MAX, 0}, (ts_span){0, INT64_MAX}).entries == INT64_MAX);
}

TS_TEST(windows, every_subset_of_users_is_equally_likely)
{
    enum { USERS = 5, WANTED = 2, SUBSETS = 10, EACH = 1000, FIVE_SIGMA = 150 };
    int seen[1 << USERS] = {0};
    for (uint64_t seed = 0; seed < (uint64_t)SUBSETS * EACH; seed++) {
        ts_subset_sampler subset_sampler = {seed, WANTED, USERS};
        int subset = 0;
        for (int user = 0; user < USERS; user++)
            subset |= ts_subset_takes_next(&subset_sampler) << user;
        seen[subset]++;
    }
    for (unsigned subset = 0; subset < 1 << USERS; subset++)
        CU_ASSERT(__builtin_popcount(subset) == WANTED ? abs(seen[subset] - EACH) < FIVE_SIGMA : seen[subset] == 0);
}
