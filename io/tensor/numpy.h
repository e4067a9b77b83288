/* The layouts of NumPy's .npy and SciPy's .npz. Private to io. */
#pragma once

#include "io/hdf5/node.h"
#include "io/tensor/description.h"

bool ts_is_npy_tensor(const ts_node *node);
ts_status ts_npy_describe(ts_description *description, const ts_node *node, ts_error *error);

bool ts_is_npz_tensor(const ts_node *node);
ts_status ts_npz_describe(ts_description *description, const ts_node *node, ts_error *error);
