/* HDF5 input files and the groups and datasets in them. */
#pragma once

#include "io/fs/inputs.h"

/* An open group or dataset. Starts zeroed. */
typedef struct {
    ts_inputs *inputs;      /* records the other files that it leads to; borrowed */
    int64_t id;             /* an hid_t */
    char name[TS_MAX_NAME]; /* "FILE:/path", for messages */
    int path_at;            /* where "/path" starts in `name` */
} ts_node;

/* Stands for a whole file that is not HDF5. It has an empty path, no members and no attributes. */
ts_node ts_node_of_file(ts_inputs *inputs, const char *file);

static inline bool ts_node_is_hdf5(const ts_node *node)
{
    return node->id > 0;
}

/* Whether the file of "FILE" or "FILE:/path" exists and has HDF5's signature. */
bool ts_input_is_hdf5(const char *input);

/* Opens the path that `input` names, whatever it holds, or the root group if it names none. */
ts_status ts_node_open_input(ts_node *node, ts_inputs *inputs, const char *input, ts_error *error);

/* Opens a path relative to `parent`, or an absolute one in the file that `parent` is named by. */
ts_status ts_node_open(ts_node *node, const ts_node *parent, const char *path, ts_error *error);

void ts_node_close(ts_node *node);

/* Calls `visit` on `node` and everything below it, in name order. It sets `descend` false to skip a group's members. */
typedef ts_status ts_visitor(const ts_node *node, void *context, bool *descend, ts_error *error);
ts_status ts_node_walk(const ts_node *node, ts_visitor *visit, void *context, ts_error *error);

const char *ts_node_path(const ts_node *node);
bool ts_node_is_dataset(const ts_node *node);

/* What any dataset says of itself without being read, strings included. */
typedef struct {
    int rank;
    int64_t shape[TS_MAX_RANK];
    int64_t count;         /* elements */
    const char *type_name; /* as ts_type_name, or "string" or "compound" */
    bool numeric;
} ts_dataset_info;

ts_dataset_info ts_node_dataset_info(const ts_node *dataset);

/* Whether `node` is a group with something at `path`. */
bool ts_node_has(const ts_node *node, const char *path);
