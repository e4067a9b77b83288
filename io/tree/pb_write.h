/* Writing Paddle's and XDL's .pb trees. */
#pragma once

#include "core/tree/topology.h"
#include "io/fs/atomic_file.h"

typedef enum { TS_PADDLE_PB, TS_XDL_PB } ts_pb_dialect;

/* A tree as a dialect holds it. Starts zeroed; the tree and its topology are borrowed. */
typedef struct {
    const ts_tree *tree;
    const ts_topology *topology;
    ts_pb_dialect dialect;
    int64_t branch;
    int64_t *codes;   /* by node number; -1 for a node on no path, which is left out */
    int64_t first_id; /* for XDL: the root's id, to which an inner node adds its code */
    bool renumbered;  /* whether that changes an inner node's id */
} ts_pb_tree;

/* Refuses a tree that the dialect cannot hold. */
ts_status ts_pb_tree_init(ts_pb_tree *pb, const ts_tree *tree, const ts_topology *topology, ts_pb_dialect dialect,
                          ts_error *error);

ts_status ts_pb_tree_write(const ts_pb_tree *pb, ts_atomic_file *atomic, ts_error *error);

void ts_pb_tree_free(ts_pb_tree *pb);
