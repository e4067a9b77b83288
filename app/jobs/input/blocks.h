/* Reading the blocks of a dense tensor out of order. */
#pragma once

#include "app/jobs/job.h"
#include "io/array/spill.h"
#include "io/tensor/tensor.h"

/* For a dense tensor that is read in blocks of the axes from `block_axis` on. If those are taken out of order and a
 * copy pays, opens a spill whose source 0 has a row for each selected block. */
ts_status ts_blocks_spill(ts_spill *spill, const ts_tensor *tensor, const ts_selection *selection, int block_axis,
                          const ts_run *run, ts_error *error);
