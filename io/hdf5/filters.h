/* The lzf and zstd filters, for reading, so that HDF5 needs no plugin for either. */
#pragma once

#include <hdf5.h>
#include <stdint.h>

enum { TS_FILTER_LZF = 32000, TS_FILTER_ZSTD = 32015 };

void ts_h5_register_filters(void);

/* Under the lock: the bytes that those filters must make of each chunk of a dataset, or 0 if that cannot be told. */
int64_t ts_h5_inflated_bytes(hid_t dataset);

/* Tells the filters that size until the TS_H5_READ_SCOPE ends. HDF5 does not tell them, and would take a chunk that a
 * damaged stream leaves short for a whole one. */
void ts_h5_expect_chunks(int64_t bytes);
