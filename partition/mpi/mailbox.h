/* The receiver of a large message is the one that copies it, and the root has the least time. So a worker's slot on
 * the root's node has a mailbox in shared memory: the worker copies its output there, and the root writes from it. */
#pragma once

#include "partition/mpi/comm.h"

enum { TS_NO_MAILBOX = -1 };

typedef struct {
    char *data; /* NULL if this node has none */
    int64_t count, bytes;
} ts_mailboxes;

/* Collective. */
ts_mailboxes ts_mailboxes_open(const ts_comm *comm, int64_t batch_bytes);
void ts_mailboxes_close(const ts_comm *comm, const ts_mailboxes *mailboxes);

/* Copies buffers to the mailbox of one of this rank's slots, and returns its number: TS_NO_MAILBOX if the slot has
 * none, or that is too small. Any thread. */
int64_t ts_mailbox_put(const ts_mailboxes *mailboxes, const ts_comm *comm, int slot, const ts_buffer *buffers,
                       int count);

/* Points `views` at the buffers, of these sizes, in a mailbox. */
void ts_mailbox_view(const ts_mailboxes *mailboxes, int64_t mailbox, const int64_t *sizes, ts_buffer *views, int count);
