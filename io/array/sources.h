/* Datasets whose data lies in other files. HDF5 reads a missing source of a virtual dataset as the fill value, and
 * reports success. */
#pragma once

#include "io/fs/inputs.h"
#include "io/hdf5/h5.h"

/* Under the lock: adds to the inputs the files from which a virtual or external dataset of `file` takes its data, and
 * refuses a source that is missing. `creation` is the dataset's creation property list. */
ts_status ts_storage_check_sources(hid_t creation, ts_inputs *inputs, const char *file, ts_error *error);
