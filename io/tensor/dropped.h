/* Telling the user what a tensor's file holds about it that the output does not. */
#pragma once

#include "io/output/output.h"
#include "io/tensor/tensor.h"

/* Lists, as a string in `list`, what the source's own group holds that is not carried over; "" if nothing. */
ts_status ts_tensor_list_dropped(const ts_output *output, const ts_tensor *source, ts_buffer *list, ts_error *error);
