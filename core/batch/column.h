/* Encoding a batch's part of a column, once its place in the column is known. */
#pragma once

#include "core/batch/summary.h"

typedef struct {
    ts_type computed, stored;
    int64_t chunk_bytes; /* of a compressed column's chunks; 0 if it is not compressed */
} ts_column;

/* The extent of what compute wrote, without its CRC. */
ts_extent ts_column_extent(const ts_column *column, const ts_buffer *part, ts_rebase rebase);

/* An encoded part: `head` bytes as stored, then `chunks` whole compressed chunks, each an int64 size and its bytes,
 * then `tail` bytes as stored. Head and tail belong to chunks that straddle batches; without compression, the head is
 * everything. */
typedef struct {
    int64_t count, head, chunks, tail;
    uint32_t crc; /* of the elements as stored */
} ts_encoded;

/* Encodes what compute wrote, in place, for the column's elements after `before`: rebases the first `rebased` as
 * offsets, converts, takes the CRC and compresses. */
ts_status ts_column_encode(const ts_column *column, ts_extent before, int64_t rebased, ts_buffer *part,
                           ts_buffer *scratch, ts_error *error);

/* Describes an encoded part, whose bytes start at part->data. */
ts_encoded ts_encoded_of(const ts_buffer *part);
