/* Finding the object that a user means in an HDF5 file. */
#pragma once

#include "io/hdf5/node.h"

/* Whether an input is HDF5, or by its name or path is meant to be, so that a damaged one is not read as text. */
bool ts_input_means_hdf5(const char *input);

bool ts_is_h5ad_name(const char *file);

/* Says whether a group or dataset is an object of some kind, by its names and attributes alone. */
typedef bool ts_node_predicate(const ts_node *node);

/* Opens the object that `input` names, which `fits` must accept; `what` is its kind in messages ("a tree").
 * Without a path: /X of an .h5ad, or else the file's one fitting object; if there are several, the error lists them.
 * A file that is not HDF5 is offered to `fits` as ts_node_of_file makes it. */
ts_status ts_node_find(ts_node *node, ts_inputs *inputs, const char *input, ts_node_predicate *fits, const char *what,
                       ts_error *error);

/* Refuses an object whose `treeslice_format` is newer than this program. ts_node_find calls it. */
ts_status ts_node_check_format(const ts_node *node, ts_error *error);

enum { TS_FILE_FORMAT = 1 };
