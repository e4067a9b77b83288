/* What makes a matrix an .h5ad file: the names of its rows and columns. */
#pragma once

#include "io/tensor/target.h"

/* Declares everything but /X. */
ts_status ts_h5ad_declare(ts_output *output, const ts_tensor_target *target, ts_error *error);

/* Opens the index that names the positions along an axis of a matrix in an .h5ad. Leaves it closed if there is none,
 * or it holds no strings. */
ts_status ts_h5ad_open_index(ts_node *index, const ts_tensor *source, int axis, ts_error *error);

/* Declares the two attributes by which AnnData knows an element. */
void ts_anndata_mark(ts_output *output, const char *path, const char *type, const char *version);

/* Refuses the root of an .h5ad that treeslice wrote if it has lost X, obs or var. Any other node passes. */
ts_status ts_h5ad_check_whole(const ts_node *node, ts_error *error);
