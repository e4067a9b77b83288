/* Buffers that pass from one rank to another, outside the engine. Both ranks call from their main thread. */
#pragma once

#include "partition/mpi/comm.h"

/* Returns once the bytes may be changed. They are followed by a buffer's slack. */
void ts_comm_send(const ts_comm *comm, int to, const ts_buffer *bytes);

/* Fills a buffer with what a rank sends next. */
void ts_comm_receive(const ts_comm *comm, int from, ts_buffer *bytes);

/* The same for a struct, whose size both ranks know. */
void ts_comm_send_struct(const ts_comm *comm, int to, const void *bytes, int size);
void ts_comm_receive_struct(const ts_comm *comm, int from, void *bytes, int size);

/* How many ranks share this one's node, whichever job they belong to. */
int ts_comm_neighbours(const ts_comm *comm);
