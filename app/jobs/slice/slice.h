/* Slicing a sparse, dense or ragged tensor, or a whole single-cell file. */
#pragma once

#include "app/jobs/job.h"
#include "app/jobs/slice/options.h"

extern const ts_job ts_slice_job;
extern const ts_job ts_split_job; /* writes a folder */
