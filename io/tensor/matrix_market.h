/* Matrix Market's text, plain or gzip. Entries come out as scipy.io.mmread gives them. Private to io. */
#pragma once

#include "io/hdf5/node.h"
#include "io/tensor/description.h"

/* Whether a file starts with the banner, or is named like one that does. */
bool ts_is_matrix_market(const ts_node *node);

ts_status ts_matrix_market_describe(ts_description *description, const ts_node *node, ts_error *error);
