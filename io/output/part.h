/* What makes an output one part of a folder that io/hdf5/joined.h reads. */
#pragma once

#include "io/output/output.h"

/* Records which part it is, and how each of the datasets declared so far joins the other parts'. */
void ts_output_mark_part(ts_output *output, ts_part part);

/* Says that the parts of a tensor are stacked along an axis of its `shape`. */
void ts_output_mark_part_axis(ts_output *output, int axis);
