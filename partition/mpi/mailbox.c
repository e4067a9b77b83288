#include "partition/mpi/mailbox.h"

#include "partition/mpi/handles.h"
#include "partition/mpi/shared_memory.h"
#include "partition/mpi/slot.h"

#include <string.h>

#define ALL_MAILBOXES (48 * TS_MIB)

static int64_t whole_lines(int64_t bytes)
{
    return ts_divide_up(bytes, TS_LINE) * TS_LINE;
}

ts_mailboxes ts_mailboxes_open(const ts_comm *comm, int64_t batch_bytes)
{
    if (comm->ranks == 1)
        return (ts_mailboxes){0};
    int has_root = comm->rank == 0;
    ts_mpi_reduce(comm->mpi->node, &has_root, 1, MPI_MAX);
    const int64_t slots = (int64_t)(comm->mpi->node_ranks - 1) * ts_slots_per_rank(comm);
    const int64_t bytes = whole_lines(batch_bytes + batch_bytes / 4 + 64 * TS_KIB);
    const int64_t count = has_root ? ts_min(slots, ALL_MAILBOXES / bytes) : 0;
    return (ts_mailboxes){count ? ts_window_open(comm, count * bytes) : NULL, count, bytes};
}

void ts_mailboxes_close(const ts_comm *comm, const ts_mailboxes *mailboxes)
{
    ts_window_close(comm, mailboxes->data);
}

int64_t ts_mailbox_put(const ts_mailboxes *mailboxes, const ts_comm *comm, int slot, const ts_buffer *buffers,
                       int count)
{
    const int64_t mailbox = (int64_t)slot * (comm->mpi->node_ranks - 1) + comm->mpi->node_rank - 1;
    int64_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += whole_lines(buffers[i].size);
    if (!mailboxes->data || mailbox >= mailboxes->count || bytes > mailboxes->bytes)
        return TS_NO_MAILBOX;
    char *to = mailboxes->data + mailbox * mailboxes->bytes;
    for (int i = 0; i < count; to += whole_lines(buffers[i++].size))
        if (buffers[i].size > 0)
            memcpy(to, buffers[i].data, (size_t)buffers[i].size);
    atomic_thread_fence(memory_order_release);
    return mailbox;
}

void ts_mailbox_view(const ts_mailboxes *mailboxes, int64_t mailbox, const int64_t *sizes, ts_buffer *views, int count)
{
    atomic_thread_fence(memory_order_acquire);
    char *from = mailboxes->data + mailbox * mailboxes->bytes;
    for (int i = 0; i < count; from += whole_lines(sizes[i++]))
        views[i] = (ts_buffer){from, sizes[i]};
}
