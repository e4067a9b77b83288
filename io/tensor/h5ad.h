/* What makes a matrix an .h5ad file: the names of its rows and columns. */
#pragma once

#include "io/tensor/target.h"

/* Declares everything but /X, for a matrix that has no names: its rows and columns are named by their positions. */
ts_status ts_h5ad_declare(ts_output *output, const ts_tensor_target *target, ts_error *error);

/* Refuse a `layout` (a ts_layout, or -1) or a path that an .h5ad cannot have, and an axis too long to name. */
ts_status ts_h5ad_check_output(const ts_output *output, int layout, ts_error *error);
ts_status ts_h5ad_check_length(const ts_output *output, int64_t length, ts_error *error);

/* Declares the two attributes by which AnnData knows an element. */
void ts_anndata_mark(ts_output *output, const char *path, const char *type, const char *version);

/* Refuses the root of an .h5ad that treeslice wrote if it has lost X, obs or var. Any other node passes. */
ts_status ts_h5ad_check_whole(const ts_node *node, ts_error *error);
