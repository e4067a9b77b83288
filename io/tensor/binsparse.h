/* Binsparse, the open standard: a JSON attribute that describes the arrays beside it. Private to io. */
#pragma once

#include "io/hdf5/node.h"
#include "io/output/output.h"
#include "io/tensor/description.h"

bool ts_is_binsparse(const ts_node *node);
ts_status ts_binsparse_describe(ts_description *description, const ts_node *node, ts_error *error);

/* The name of the array of coordinates at a level, and of the pointers that lead to it. */
void ts_binsparse_index_name(char name[TS_ARRAY_NAME], int level);
void ts_binsparse_pointers_name(char name[TS_ARRAY_NAME], int level);

/* Declares the descriptor of a tensor whose arrays have the types in `spec`, and that stores `scalars` values. */
ts_status ts_binsparse_declare_descriptor(ts_output *output, const ts_tensor_spec *spec, int64_t scalars, bool has_fill,
                                          ts_error *error);
