/* CRC-32, as zlib defines it. */
#pragma once

#include <stdint.h>

/* The CRC of `crc`'s bytes followed by these; 0 is that of no bytes. */
uint32_t ts_crc32(uint32_t crc, const void *bytes, int64_t size);

/* The CRC of two runs of bytes, one after the other. */
uint32_t ts_crc32_join(uint32_t first, uint32_t second, int64_t second_size);
