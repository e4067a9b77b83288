/* Recomputing what a dataset's `crc32` attribute records. */
#pragma once

#include "io/hdf5/node.h"

typedef struct {
    uint32_t crc;
    int64_t bytes;
} ts_checksum;

/* zlib's CRC-32 of a dataset's elements as stored, in row-major order, or of its variable-length strings, each with a
 * closing NUL. Reads in blocks, on OpenMP's threads. */
ts_status ts_dataset_checksum(const ts_node *dataset, ts_checksum *checksum, ts_error *error);
