/* FROSTT's .tns: a line for each entry of a tensor with any number of axes. Private to io. */
#pragma once

#include "io/hdf5/node.h"
#include "io/tensor/description.h"

/* Its text could be any table of numbers, so only the name tells. */
bool ts_is_frostt(const ts_node *node);

ts_status ts_frostt_describe(ts_description *description, const ts_node *node, ts_error *error);
