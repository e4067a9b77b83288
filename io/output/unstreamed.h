/* The parts of an output that are not streamed: arrays in memory, strings and attributes. Private to the writer. */
#pragma once

#include "io/hdf5/h5.h"
#include "io/output/declared.h"

/* Creates and writes a dataset that is held in memory or made of strings, with its CRC. */
ts_status ts_write_unstreamed(hid_t file, const ts_output *output, const ts_declared_dataset *declared,
                              ts_error *error);

ts_status ts_write_crc(hid_t file, const ts_output *output, const ts_declared_dataset *declared, uint32_t crc,
                       ts_error *error);

/* Writes the declared attributes. Of two with one name, the later stands. */
ts_status ts_write_attributes(hid_t file, const ts_output *output, ts_error *error);
