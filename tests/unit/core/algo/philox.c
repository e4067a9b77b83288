#include "core/algo/philox.h"

#include "check.h"

#include <Random123/philox.h>

TS_TEST(philox, agrees_with_random123)
{
    philox4x32_ctr_t counter = {{0}};
    for (uint32_t trial = 0; trial < 1000; trial++) {
        const uint32_t rounds = trial % 2 ? 7 : 10, *word = counter.v;
        const uint64_t key = trial * 0x9e3779b97f4a7c15U;
        const ts_philox_block block = ts_philox((ts_philox_block){{word[0], word[1], word[2], word[3]}}, key, rounds);
        counter = philox4x32_R(rounds, counter, (philox4x32_key_t){{(uint32_t)key, (uint32_t)(key >> 32)}});
        CU_ASSERT_FATAL(memcmp(block.word, counter.v, sizeof block) == 0);
    }
}
