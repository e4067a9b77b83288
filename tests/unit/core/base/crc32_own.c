#include "core/base/crc32_own.h"

#include "check.h"
#include "core/algo/random.h"
#include "core/base/crc32.h"

TS_TEST(crc32_own, equals_the_program_s_at_every_length_and_alignment)
{
    uint8_t bytes[1100];
    ts_random random = ts_random_at(1, 0, 0);
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)ts_random_bits(&random);
    for (int size = 0; size < 1024; size++) {
        const uint32_t start = (uint32_t)ts_random_bits(&random), expected = ts_crc32(start, bytes + size % 17, size);
        for (ts_isa isa = TS_PORTABLE; isa <= ts_isa_best(); isa++)
            CU_ASSERT_EQUAL(ts_crc32_own(isa, start, bytes + size % 17, size), expected);
        CU_ASSERT_EQUAL(ts_crc32_own_join(start, ts_crc32(0, bytes + size % 17, size), size), expected);
    }
}
