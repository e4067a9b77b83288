#include "partition/mpi/messages.h"

#include <stdlib.h>

struct ts_transfer_header {
    int64_t index;
    int64_t failed; /* an error follows in place of the buffers */
    int64_t mailbox;
    int64_t size[];
};

void ts_summary_send(const ts_comm *comm, ts_channel channel, const ts_summary *summary, MPI_Request *request)
{
    MPI_Isend(summary, (int)ts_summary_bytes(summary->columns), MPI_BYTE, channel.rank, channel.tag, comm->mpi->all,
              request);
}

void ts_summary_receive(const ts_comm *comm, ts_channel channel, ts_summary *summary, MPI_Request *request)
{
    MPI_Irecv(summary, (int)ts_summary_bytes(summary->columns), MPI_BYTE, channel.rank, channel.tag, comm->mpi->all,
              request);
}

static int header_bytes(int buffers)
{
    return (int)(sizeof(struct ts_transfer_header) + (size_t)buffers * sizeof(int64_t));
}

ts_status ts_transfer_init(ts_transfer *transfer, ts_error *error)
{
    const ts_batch_layout *layout = &transfer->work->plan.layout;
    const int most = (int)ts_max(layout->inputs, layout->columns);
    transfer->header = ts_allocate(1, header_bytes(most), error);
    transfer->views = ts_allocate(most, sizeof(ts_buffer), error);
    transfer->requests = ts_allocate(2 + most, sizeof(MPI_Request), error);
    return transfer->header && transfer->views && transfer->requests ? TS_OK : TS_FAILED;
}

void ts_transfer_free(ts_transfer *transfer)
{
    free(transfer->header);
    free(transfer->views);
    free((void *)transfer->requests);
}

static void begin(ts_transfer *transfer, ts_channel channel, ts_payload payload)
{
    const ts_batch_layout *layout = &transfer->work->plan.layout;
    transfer->channel = channel;
    transfer->buffers = payload == TS_INPUTS ? transfer->slot->batch.in : transfer->slot->batch.out;
    transfer->count = payload == TS_INPUTS ? layout->inputs : layout->columns;
    transfer->pending = 0;
}

static void post_send(ts_transfer *transfer, const void *data, int64_t count, MPI_Datatype type)
{
    MPI_Isend(data, (int)count, type, transfer->channel.rank, transfer->channel.tag, transfer->comm->mpi->all,
              transfer->requests + transfer->pending++);
}

static void post_receive(ts_transfer *transfer, void *data, int64_t count, MPI_Datatype type)
{
    MPI_Irecv(data, (int)count, type, transfer->channel.rank, transfer->channel.tag, transfer->comm->mpi->all,
              transfer->requests + transfer->pending++);
}

void ts_transfer_send(ts_transfer *transfer, ts_channel channel, ts_payload payload, int64_t mailbox)
{
    struct ts_transfer_header *header = transfer->header;
    const ts_slot *slot = transfer->slot;
    begin(transfer, channel, payload);
    header->index = slot->batch.index;
    header->failed = slot->error.status != TS_OK;
    header->mailbox = mailbox;
    for (int i = 0; i < transfer->count; i++)
        header->size[i] = header->failed ? 0 : transfer->buffers[i].size;

    post_send(transfer, header, header_bytes(transfer->count), MPI_BYTE);
    if (header->failed)
        post_send(transfer, &slot->error, sizeof slot->error, MPI_BYTE);
    for (int i = 0; i < transfer->count && mailbox == TS_NO_MAILBOX; i++)
        if (header->size[i] > 0)
            post_send(transfer, transfer->buffers[i].data, ts_divide_up(header->size[i], TS_LINE),
                      transfer->comm->mpi->line);
}

void ts_transfer_receive(ts_transfer *transfer, ts_channel channel, ts_payload payload)
{
    begin(transfer, channel, payload);
    transfer->awaits_header = true;
    post_receive(transfer, transfer->header, header_bytes(transfer->count), MPI_BYTE);
}

static void receive_buffers(ts_transfer *transfer)
{
    const struct ts_transfer_header *header = transfer->header;
    ts_slot *slot = transfer->slot;
    ts_slot_begin(slot, transfer->work, header->index);
    transfer->awaits_header = false;
    transfer->pending = 0;
    if (header->failed)
        post_receive(transfer, &slot->error, sizeof slot->error, MPI_BYTE);
    if (header->mailbox != TS_NO_MAILBOX) {
        ts_mailbox_view(transfer->mailboxes, header->mailbox, header->size, transfer->views, transfer->count);
        transfer->buffers = transfer->views;
        return;
    }
    for (int i = 0; i < transfer->count; i++) {
        ts_buffer *buffer = transfer->buffers + i;
        if (header->size[i] > 0 && ts_buffer_resize(buffer, header->size[i], 1, &slot->error))
            ts_comm_abort(transfer->comm, &slot->error);
        if (header->size[i] > 0)
            post_receive(transfer, buffer->data, ts_divide_up(buffer->size, TS_LINE), transfer->comm->mpi->line);
        else if (transfer->buffers == slot->batch.out)
            ts_buffer_free(buffer); /* as in ts_slot_compute */
    }
}

bool ts_transfer_done(ts_transfer *transfer)
{
    if (transfer->awaits_header && ts_mpi_test(1, transfer->requests))
        receive_buffers(transfer);
    return !transfer->awaits_header && ts_mpi_test(transfer->pending, transfer->requests);
}

void ts_transfer_wait(ts_transfer *transfer)
{
    for (int i = 0; i < transfer->pending; i++)
        ts_mpi_wait(transfer->requests + i);
}
