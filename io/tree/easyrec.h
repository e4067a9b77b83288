/* TorchEasyRec's tree: a folder of the tables that its TDM samplers load into graph-learn. A leaf's id is its item. */
#pragma once

#include "core/tree/topology.h"
#include "io/fs/atomic_file.h"

/* Whether a file has the name of one that is written. */
ts_member_predicate ts_is_easyrec_member;

/* Whether a folder has the table of parents and children, which is all that is read. */
bool ts_is_easyrec_folder(const char *folder);

/* Nodes keep their ids, but for the leaf of item 0, which gets the one after the highest. Items are in order of id. */
ts_status ts_tree_read_easyrec(ts_buffer *block, ts_inputs *inputs, const char *folder, ts_error *error);

/* A tree that the tables can hold. Starts zeroed. */
typedef struct {
    const ts_tree *tree;
    const ts_topology *topology;
    int64_t branch;
    int64_t first_id; /* the root's, from which inner nodes count on; 0 if they keep their ids */
    ts_buffer codes;
} ts_easyrec_tree;

/* Says why a tree does not fit, without naming it. */
ts_status ts_easyrec_tree_init(ts_easyrec_tree *tables, const ts_tree *tree, const ts_topology *topology,
                               ts_error *error);

ts_status ts_easyrec_tree_write(const ts_easyrec_tree *tables, const ts_atomic_file *folder, ts_error *error);

void ts_easyrec_tree_free(ts_easyrec_tree *tables);

/* The table that is read. The edge from this id leads to the root, for graph-learn has no other way to find it. */
#define TS_EASYREC_CHILDREN "predict_edge_table.txt"
enum { TS_EASYREC_ENTRY = -1 };
