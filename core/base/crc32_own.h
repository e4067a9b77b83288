/* core/base/crc32.h without zlib or libdeflate, for the library. */
#pragma once

#include "core/base/isa.h"

#include <stdint.h>

uint32_t ts_crc32_own(ts_isa isa, uint32_t crc, const void *bytes, int64_t size);
uint32_t ts_crc32_own_join(uint32_t first, uint32_t second, int64_t second_size);
