#include "core/algo/top_k.h"

#include "check.h"
#include "core/algo/random.h"

#include <stdbool.h>

TS_TEST(top_k, keys_order_floats_and_give_them_back)
{
    const float rising[] = {-INFINITY, -3e38F, -1, -1e-45F, 0, 1e-45F, 1, 3e38F, INFINITY};
    for (int i = 0; i < 9; i++) {
        CU_ASSERT(ts_key_value(ts_key(rising[i], 7)) == rising[i]);
        CU_ASSERT(i == 0 || ts_key(rising[i - 1], UINT32_MAX) < ts_key(rising[i], 0));
    }
    CU_ASSERT(ts_key(0.0F, 1) < ts_key(-0.0F, 2));
    CU_ASSERT_EQUAL(ts_key_tag(ts_key(-1, UINT32_MAX)), UINT32_MAX);
}

TS_TEST(top_k, selection_moves_the_lowest_keys_to_the_front)
{
    enum { MOST = 70 };
    for (int count = 0; count <= MOST; count++) {
        for (int wanted = 0; wanted <= count; wanted++) {
            ts_random random = ts_random_at(1, (uint32_t)count, (uint64_t)wanted);
            uint64_t keys[MOST];
            uint64_t before[MOST];
            bool seen[MOST] = {false};
            for (int i = 0; i < count; i++)
                keys[i] = before[i] = ts_key((float)ts_random_below(&random, 1 + wanted), i);
            ts_top_k(keys, count, wanted);
            for (int i = 0; i < count; i++) {
                const int64_t tag = ts_key_tag(keys[i]);
                int rank = 0;
                for (int other = 0; other < count; other++)
                    rank += before[other] < keys[i];
                CU_ASSERT_FATAL(keys[i] == before[tag] && !seen[tag] && (rank < wanted) == (i < wanted));
                seen[tag] = true;
            }
        }
    }
}
