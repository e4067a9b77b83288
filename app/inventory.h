/* What `info` finds: a JSON object for each thing that an input holds, with its `path`, its `kind` and its facts. */
#pragma once

#include "io/tensor.h"

#include <jansson.h>

/* Appends to `objects` what lies in an HDF5 file or below a path in it, or describes a tree's folder, a .pb or a .npy.
 * An object that cannot be read gets an `error` in place of its facts; the first such error is returned at the end. */
ts_status ts_inventory(json_t *objects, const char *input, ts_format assumed, ts_error *error);
