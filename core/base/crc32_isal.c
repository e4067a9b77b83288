#include "core/base/crc32.h"

#include "core/base/isa.h"

#include <isa-l/crc.h>
#include <zlib.h>

uint32_t ts_crc32(uint32_t crc, const void *bytes, int64_t size)
{
    if (size > 0) {
        crc = crc32_gzip_refl(crc, bytes, (uint64_t)size);
        ts_isa_clear_upper_halves();
    }
    return crc;
}

uint32_t ts_crc32_join(uint32_t first, uint32_t second, int64_t second_size)
{
    return (uint32_t)crc32_combine(first, second, second_size);
}
