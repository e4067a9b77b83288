/* Memory that the ranks of a node share. */
#pragma once

#include "partition/mpi/comm.h"

/* NULL if there is no room for it, or the node has one rank. Collective over the node. */
void *ts_window_open(const ts_comm *comm, int64_t size);

/* Says whether `data` was a window's. Collective over the node. */
bool ts_window_close(const ts_comm *comm, const void *data);

/* Gives every rank the root's block, if it has one, kept once on each node. A node without room in shared memory keeps
 * a copy for each rank, and `copied` is set. Collective. */
ts_status ts_block_share(const ts_comm *comm, ts_buffer *block, bool *copied, ts_error *error);

/* Frees a block, shared or not. Collective. */
void ts_block_release(const ts_comm *comm, ts_buffer *block);
