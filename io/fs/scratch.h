/* Temporary files. They lie beside the output, where there is room for data, and have no name to leave behind. */
#pragma once

#include "io/fs/inputs.h"

/* Makes one beside inputs->output, or in TMPDIR if there is none. The caller closes `descriptor`. */
ts_status ts_scratch_open(const ts_inputs *inputs, int *descriptor, ts_error *error);

ts_status ts_scratch_write(const ts_inputs *inputs, int descriptor, const void *from, int64_t size, int64_t offset,
                           ts_error *error);
ts_status ts_scratch_read(const ts_inputs *inputs, int descriptor, void *to, int64_t size, int64_t offset,
                          ts_error *error);
