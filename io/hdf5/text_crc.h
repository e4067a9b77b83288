/* Checksums of an object's string attributes. HDF5 keeps their text in a global heap, which has no checksum in any
 * version of its format, so treeslice lists the CRC-32 of each name and text in the attribute `treeslice_text_crc32`.
 * Attributes may still be added or deleted. */
#pragma once

#include "io/hdf5/h5.h"

/* Under the lock: gives that attribute to each object of a file that has string attributes. */
ts_status ts_text_crc_write(hid_t file, const char *name, ts_error *error);

/* Fails if a listed attribute has another text. The arguments are those of a ts_node. */
ts_status ts_text_crc_check(hid_t object, const char *name, int path_at, ts_error *error);
