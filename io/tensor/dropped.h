/* Telling the user what a tensor's file holds about it that the output does not. */
#pragma once

#include "io/tensor/target.h"

/* Lists, as a string in `list`, what lies beside the source in its file and is not carried over; "" if nothing. */
ts_status ts_tensor_list_dropped(const ts_output *output, const ts_tensor_target *target, ts_buffer *list,
                                 ts_error *error);
