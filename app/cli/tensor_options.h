/* Options for commands that read or write a tensor. */
#pragma once

#include "app/cli/options.h"
#include "io/tensor/tensor.h"

/* --layout, stored as an int for ts_tensor_choose_layout. */
extern const ts_option ts_layout_option_table[];

/* --assume, stored as an int for ts_assumed_format. */
extern const ts_option ts_assume_option_table[];

/* What to put in a ts_tensor's `assumed` before opening it. */
ts_format ts_assumed_format(int option);
