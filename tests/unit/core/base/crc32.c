#include "core/base/crc32.h"

#include "check.h"

TS_TEST(crc32, checksums_join_at_every_cut)
{
    const char text[] = "123456789";
    for (int cut = 0; cut <= 9; cut++) {
        const uint32_t head = ts_crc32(0, text, cut);
        CU_ASSERT_EQUAL(ts_crc32(head, text + cut, 9 - cut), 0xCBF43926);
        CU_ASSERT_EQUAL(ts_crc32_join(head, ts_crc32(0, text + cut, 9 - cut), 9 - cut), 0xCBF43926);
    }
}
