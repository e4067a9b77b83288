/* What happens to a batch's share of a column between compute and write: it is placed, then encoded. */
#pragma once

#include "core/batch/batch.h"

typedef struct {
    ts_type computed, stored;
    int64_t chunk_bytes; /* of a compressed column's chunks; 0 if it is not compressed */
} ts_column;

/* A point in a column. */
typedef struct {
    int64_t count; /* elements before it */
    int64_t base;  /* what offsets that follow are rebased by */
} ts_place;

/* All that placing needs to know of a batch's share. */
typedef struct {
    int64_t count;
    ts_rebase carry;
} ts_tally;

/* Where the next share goes. */
ts_place ts_place_after(ts_place place, ts_tally tally);

/* How far a job has come. With the plan it is all that a later run needs to go on. */
typedef struct {
    int64_t batches;
    ts_place end[TS_MAX_PARTS];
    uint32_t crc[TS_MAX_PARTS];
} ts_cursor;

/* An encoded share: `head` bytes as stored, then `chunks` whole compressed chunks, each an int64 size and its bytes,
 * then `tail` bytes as stored. Head and tail belong to chunks that straddle batches; without compression, the head is
 * everything. */
typedef struct {
    int64_t count, head, chunks, tail;
    uint32_t crc; /* of the elements as stored */
} ts_encoded;

/* Turns what compute wrote into a piece, in place: rebases offsets, converts, takes the CRC and compresses. */
ts_status ts_column_encode(const ts_column *column, ts_place place, ts_rebase carry, ts_buffer *share,
                           ts_buffer *scratch, ts_error *error);

/* Describes an encoded share, whose bytes start at share->data. */
ts_encoded ts_encoded_of(const ts_buffer *share);
