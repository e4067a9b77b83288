/* Checking datasets against their `crc32` attributes. */
#pragma once

#include "io/hdf5/ledger.h"

/* zlib's CRC-32 of a dataset's elements as stored, in row-major order, or of its variable-length strings, each with a
 * closing NUL. Reads in blocks, on all threads. Fails if the dataset's `crc32` says otherwise. */
ts_status ts_dataset_checksum(const ts_node *dataset, ts_checksum *checksum, ts_error *error);

/* Checks each dataset of the ledger that has been read whole, or of which little is left, and reads what the ledger
 * lacks. No other thread may be reading. */
ts_status ts_checksums_check(ts_error *error);

/* Looks for damage in the datasets that a failed run has read from, as far as that is quick, and puts what it finds
 * before the run's own message. */
void ts_checksums_explain(ts_error *failure);
