/* Checksums of an object's string attributes. HDF5 keeps their text in a global heap, which has no checksum in any
 * version of its format, so treeslice lists the CRC-32 of each name and text in the attribute `treeslice_text_crc32`.
 * Attributes may still be added or deleted. */
#pragma once

#include "io/hdf5/h5.h"
#include "io/hdf5/node.h"

/* Under the lock: gives that attribute to each object of a file that has string attributes. */
ts_status ts_text_crc_write(hid_t file, const char *name, ts_error *error);

/* Fails if a listed attribute has another text. ts_node_open calls it. */
ts_status ts_text_crc_check(const ts_node *node, ts_error *error);
